//! What an agent's shell call earns.

use crate::*;

const FIXER: &str = "import sys\nfor path in sys.argv[1:]:\n    open(path, 'a').write('FIXED = 1\\n')\n";

fn world() -> World {
    setup()
        .file("fix.py", FIXER)
        .file("app/auth/login.py", "")
        .file("out/kept.txt", "a\n")
        .before("git add -f out; ln -s app/limits.py link")
        .build()
}

fn earns(command: &str) {
    let world = world();
    let answer = world.agent().does(Call::bash(command));
    assert_eq!(answer.later, "", "{}", answer.output);
    world.accepts(COMMIT);
}
cases! { earns:
    append("echo 'X = 1' >> app/limits.py");
    append_through_a_symlink("echo 'X = 1' >> link");
    tracked_but_ignored("echo b >> out/kept.txt");
    from_a_subdirectory("cd app && printf 'X = 1\\n' | tee new.py");
    then_fails("echo 'X = 1' >> app/limits.py && false");
    through_a_temporary_file("sort app/stock.py > ../sorted && mv ../sorted app/stock.py");
    through_a_neighbour("sort app/stock.py > app/stock.tmp && mv app/stock.tmp app/stock.py");
    copy_then_change("cp app/limits.py app/more.py && echo 'X = 1' >> app/more.py");
    copy_a_directory("cp -r app lib");
    move_a_directory("mkdir src && git mv app src/");
    swap("mv app/cart.py app/x && mv app/price.py app/cart.py && mv app/x app/price.py");
    remove_a_directory("rm -r tests");
    new_script("printf '#!/bin/sh\\n' > run.sh && chmod +x run.sh");
    touch("mkdir lib && touch lib/__init__.py");
    symlink("ln -s app/price.py price");
    wrapped_glob("gateguard write 'app/**/*.py' -- python3 fix.py app/limits.py app/new.py");
    wrapped_copy("echo x > ../x; gateguard write app/x.py -- cp ../x app/x.py");
}

fn earns_no_more(stray: &str, command: &str, path: &str) {
    let world = world();
    world.sh(stray);
    world.agent().does(Call::bash(command));
    world.rejects(path, COMMIT);
}
cases! { earns_no_more:
    another_file("true", "gateguard write app/stock.py -- python3 fix.py app/limits.py", LIMITS);
    a_sensitive_file_under_a_glob("true", "gateguard write 'app/**' -- python3 fix.py app/auth/login.py", "app/auth/login.py");
    a_new_sensitive_file_under_a_glob("true", "gateguard write 'app/**' -- python3 fix.py app/auth/new.py", "app/auth/new.py");
    a_protected_file("mkdir -p .codex", "echo {} > .codex/hooks.json", ".codex/hooks.json");
    chmod("true", "python3 fix.py app/limits.py && chmod +x app/limits.py", LIMITS);
    touch("true", "python3 fix.py app/new.py && touch app/new.py", "app/new.py");
    remove("true", "rm app/limits.py; python3 fix.py app/limits.py", LIMITS);
    changed_then_moved("true", "python3 fix.py app/limits.py && mv app/limits.py app/more.py", "app/more.py");
    on_top_of_a_stray(STRAY, "echo 'X = 1' >> app/limits.py", LIMITS);
    behind_a_removal_that_never_ran(STRAY, "false && rm app/limits.py; echo 'X = 1' >> app/limits.py", LIMITS);
    behind_a_copy_that_never_ran(STRAY, "false && cp app/cart.py app/limits.py; echo 'X = 1' >> app/limits.py", LIMITS);
    copy_of_a_stray(STRAY, "cp app/limits.py app/more.py; git checkout -q app/limits.py", "app/more.py");
    copy_from_outside("echo x > ../x", "cp ../x app/limits.py", LIMITS);
    copy_of_an_ignored_file("echo x > out/x", "cp out/x app/x.py", "app/x.py");
    checkout_from_a_stash(&format!("{STRAY}; git stash -q"), "git checkout stash -- app/limits.py", LIMITS);
    a_file_that_the_glob_already_had("echo x > app/old.py", "gateguard write 'app/*.py' -- python3 fix.py app/old.py", "app/old.py");
}

#[test]
fn an_older_version_comes_back_by_a_declared_checkout() {
    let world = world();
    let agent = world.agent();
    agent.does(edit_price());
    world.accepts(COMMIT);
    agent.does(Call::bash("git checkout HEAD~ -- app/price.py"));
    world.accepts(COMMIT);
}

#[test]
fn a_move_can_be_committed_in_halves() {
    let world = setup().config("boundary:\n  scope: commit\n").build();
    world.agent().does(Call::bash("mv app/limits.py app/more.py"));
    world.accepts("git commit -qam Gone");
    world.accepts(COMMIT);
}

fn declarations_count_while_the_call_runs(git: &str) {
    let world = world();
    let script = format!(
        "echo 'A = 1' >> {LIMITS} && {git} commit -qam A && echo 'B = 1' >> {LIMITS} && {git} commit -qam B && echo 'C = 1' >> {LIMITS}"
    );
    assert_eq!(world.agent().does(Call::bash(&script)).later, "");
    world.accepts(COMMIT);
    assert_eq!(world.sh("git log --format=%s -3"), "Change\nB\nA\n");
}
cases! { declarations_count_while_the_call_runs:
    with_hooks("git");
    without_hooks(UNHOOKED);
}

#[test]
fn a_write_after_a_switch_in_the_same_call_is_governed() {
    let world = diverged(setup());
    world.agent().does(Call::bash("git switch -q topic && echo 'X = 1' >> app/stock.py"));
    world.accepts(COMMIT);
}

#[test]
fn a_background_call_earns_nothing_and_says_so() {
    let world = world();
    let answer =
        world.agent().does(Call::bash("echo 'X = 1' >> app/limits.py").with("run_in_background", true));
    assert!(answer.text.contains("background"), "{answer:?}");
    world.rejects(LIMITS, COMMIT);
}

#[test]
fn shell_writes_never_leaves_deleting_and_moving() {
    let world = setup().config("boundary:\n  shell_writes: never\n").build();
    let agent = world.agent();
    agent.does(Call::bash("rm README.md && mv app/cart.py app/basket.py"));
    world.accepts(COMMIT);
    agent.does(Call::bash("echo 'X = 1' >> app/limits.py"));
    world.rejects(LIMITS, COMMIT);
}

#[test]
fn a_stray_is_told_once_with_its_time_and_a_branch_switch_not_at_all() {
    let world = diverged(setup());
    let agent = world.agent();
    assert_eq!(agent.does(Call::bash("git switch -q topic")).later, "");
    let told = agent.does(Call::mcp(|| world.put("deep/new/file.py", "x"))).later;
    assert!(told.contains("deep/new/file.py") && told.contains("If your command made this"), "{told}");
    assert_eq!(agent.does(Call::bash("python3 -c pass")).later, "");
    assert!(world.rejects("deep/new/file.py", COMMIT).contains("first seen"));
}

//! Which states of a file may be committed.

use crate::*;

fn stray_is_rejected(command: &str, path: &str) {
    let world = world();
    world.agent().does(edit_price());
    world.sh(command);
    assert_eq!(world.try_sh("gateguard status").code, 1);
    let message = world.rejects(path, "git add -A && git commit --no-verify -qm Change");
    world.sh(suggestion(&message, "gateguard restore"));
    world.accepts("git commit -qm Change");
    assert_eq!(world.sh("git show --format= --name-only; git status --porcelain"), "app/price.py\n");
}
cases! { stray_is_rejected:
    appended(STRAY, LIMITS);
    after_an_edit("echo '#' >> app/price.py", "app/price.py");
    created("mkdir -p new/dir && echo x > new/dir/file", "new/dir/file");
    deleted("rm app/limits.py", LIMITS);
    made_executable("chmod +x app/limits.py", LIMITS);
    made_a_symlink("ln -sf price.py app/limits.py", LIMITS);
    made_a_directory("rm app/limits.py && mkdir app/limits.py && echo x > app/limits.py/x", LIMITS);
    directory_made_a_symlink("mv tests ../tests && ln -s ../tests tests", "tests/test_price.py");
    odd_name("echo x > \"-it's \\$(odd)\"", "-it's $(odd)");
    name_with_a_newline("echo x > 'two\nlines'", "two lines");
    nested_repository("git init -q sub && git -C sub commit -q --allow-empty -m x", "sub");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_can_be_rejected_and_adopted() {
    let world = world();
    world.sh("echo x > \"$(printf 'caf\\351')\"");
    world.rejects("caf", COMMIT);
    adopt(&world, "");
    world.accepts(COMMIT);
}

#[test]
fn an_edit_on_top_of_a_stray_is_pending_until_the_gap_is_adopted() {
    let world = world();
    world.sh("echo 'STRAY = 1' >> app/stock.py");
    let agent = world.agent();
    assert!(agent.does(edit_top()).later.contains("ungoverned"));
    world.sh("git add -A");
    agent.does(edit_end());
    assert!(world.rejects(STOCK, "git commit -qm Top").contains("on top of an unrecorded one"));
    assert!(adopt(&world, STOCK).contains("+STRAY = 1"));
    world.accepts("git commit -qm Top");
    world.accepts(COMMIT);
}

#[test]
fn an_edit_of_committed_content_is_recorded_in_silence_and_without_git() {
    let world = world();
    world.put("../bin/git", "#!/bin/sh\ntouch \"$HOME/git-ran\"\nexit 1\n");
    let agent = world.agent();
    agent.tries(edit_top());
    world.sh("chmod +x ../bin/git");
    assert_eq!(agent.does(edit_top()).later + &agent.does(edit_end()).later, "");
    assert!(!world.home.join("git-ran").exists());
    world.sh("rm ../bin/git");
    world.accepts(COMMIT);
}

#[test]
fn a_racing_writer_is_told_of_and_restore_brings_back_the_edit() {
    let world = world();
    let race = edit_price().then(|| drop(world.sh("echo 'import os' >> app/price.py")));
    assert!(world.agent().does(race).later.contains("gateguard restore app/price.py"));
    world.rejects("app/price.py", COMMIT);
    world.sh("gateguard restore app/price.py");
    assert!(world.read("app/price.py").ends_with("1.25\n"));
    world.accepts(COMMIT);
}

#[test]
fn a_call_that_was_denied_failed_or_never_finished_earns_nothing() {
    let world = world();
    let (agent, write) = (world.agent(), Call::write("app/tax.py", "RATE = 7\n"));
    assert!(agent.tries(write.clone()).denied);
    agent.tries(write.failing());
    let unfinished = serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "echo 'RATE = 7' > app/tax.py; git commit"}});
    (0..2).for_each(|_| drop(agent.send("PreToolUse", unfinished.clone())));
    agent.stop();
    world.put("app/tax.py", "RATE = 7\n");
    world.rejects("app/tax.py", COMMIT);
}

fn an_old_version_does_not_come_back(then: &str) {
    let world = world();
    add_remote(&world);
    let agent = world.agent();
    for number in [1, 2] {
        agent.does(Call::write(LIMITS, &format!("MAX_ITEMS = {number}\n")));
    }
    world.accepts(COMMIT);
    world.sh(then);
    for number in [1, 2, 10] {
        world.put(LIMITS, format!("MAX_ITEMS = {number}\n"));
        let is_current = world.sh("git status --porcelain").is_empty();
        assert_eq!(world.try_sh("gateguard status").ok(), is_current, "version {number}");
    }
}
cases! { an_old_version_does_not_come_back:
    at_once("true");
    after_a_pull("git push -q origin main && cd ../other && git pull -q && echo 'X = 3' > app/limits.py && git commit -qam Theirs && git push -q && cd ../project && git pull -q origin main");
    after_a_squash_on_the_server("cd ../other && for n in 2 3; do echo \"MAX_ITEMS = $n\" > app/limits.py; git commit -qam Squashed$n; done && git push -q && cd ../project && git fetch -q && git switch -qc next origin/main");
    after_a_revert("git revert --no-edit HEAD");
}

#[test]
fn a_version_that_an_amendment_replaced_does_not_come_back() {
    let world = world();
    for (number, commit) in [(1, COMMIT), (2, "git commit -qa --amend -m Amended")] {
        world.agent().does(Call::write(LIMITS, &format!("MAX_ITEMS = {number}\n")));
        world.accepts(commit);
    }
    world.rejects(LIMITS, "echo 'MAX_ITEMS = 1' > app/limits.py; git commit -qam Back");
}

#[test]
fn any_state_along_the_chain_and_any_choice_of_hunks_may_be_committed() {
    let world = world();
    let agent = world.agent();
    agent.does(edit_top());
    agent.does(Call::edit(STOCK, "ITEM_15 = 15", "ITEM_15 = 150"));
    world.sh("git add -A");
    agent.does(edit_end());
    world.accepts("printf 'y\\nn\\n' | git reset -q -p && git commit -qm Middle");
    world.accepts("printf 'n\\ny\\n' | git add -p && git commit -qm End");
    world.accepts(COMMIT);
    assert_eq!(world.sh("git log -3 --format= --shortstat").matches("1 insertion").count(), 3);
}

#[test]
fn half_a_hunk_is_no_choice_of_hunks() {
    let world = world();
    world.agent().does(Call::edit(STOCK, "ITEM_1 = 1\n", "CHECK = 1\nITEM_1 = 2\n"));
    world.sh("sed -i.bak /CHECK/d app/stock.py && rm app/stock.py.bak");
    world.rejects(STOCK, COMMIT);
}

#[test]
fn a_dropped_write_is_mentioned_and_stops_nothing() {
    let world = world();
    world.agent().does(edit_top());
    world.agent().does(edit_price());
    world.sh("git checkout -q app/stock.py");
    assert_eq!(world.json("status --json")["dropped"][0], STOCK);
    let commit = world.try_sh(COMMIT);
    assert!(commit.ok() && commit.stderr.contains("dropped") && commit.stderr.contains(STOCK), "{commit:?}");
}

fn repositories_of_every_kind(setup: Setup) {
    let world = setup.file("crlf.txt", "a\r\nb\r\n").build();
    let agent = world.agent();
    for (old, new) in [("a\n", "A\n"), ("b\n", "B\n")] {
        agent.does(Call::edit("crlf.txt", old, new));
        agent.does(Call::write(&format!("größe und {}.txt", old.trim()), "x\r\n"));
        world.accepts(COMMIT);
    }
    world.sh("rm app/limits.py && git checkout -q app/limits.py");
    assert_eq!(world.json("status --json")["changes"], serde_json::json!([]));
    world.sh("printf 'x\\r\\n' >> crlf.txt");
    world.rejects("crlf.txt", COMMIT);
    world.sh("gateguard restore crlf.txt");
    assert_eq!(world.sh("git status --porcelain"), "");
}
cases! { repositories_of_every_kind:
    plain(setup());
    sha256(setup().git_init("--object-format=sha256"));
    split_index(setup().before("git config core.splitIndex true"));
    autocrlf(setup().before("git config core.autocrlf true"));
    autocrlf_input(setup().before("git config core.autocrlf input"));
    text_auto(setup().file(".gitattributes", "* text=auto\n"));
    eol_crlf(setup().file(".gitattributes", "*.txt text eol=crlf\n*.py ident\n"));
    crlf_already_committed(setup().before("git add -A && git commit -qm Raw && git config core.autocrlf true"));
    no_file_modes(setup().before("git config core.fileMode false && git add -A && chmod +x app/*"));
    filtered(setup().file(".gitattributes", "*.txt filter=rot\n").file("rot.sh", "tr a-zA-Z n-za-mN-ZA-M\n")
        .before("git config filter.rot.clean 'sh rot.sh' && git config filter.rot.smudge 'sh rot.sh'"));
}

#[test]
fn committed_content_is_not_kept_and_the_ledger_holds_none() {
    let world = world();
    world.agent().does(Call::write("app/tax.py", "QUILLFEATHER = 1\n"));
    world.agent().does(Call::edit("app/tax.py", "1", "2"));
    world.accepts(COMMIT);
    assert_eq!(world.try_sh("grep -rl QUILLFEATHER ~/.gateguard/repositories").stdout, "");
    let log = world.sh("cd app && gateguard log tax.py");
    assert!(log.contains("agent-edit (predicted)") && log.contains(&world.head()[..10]), "{log}");
}

//! What git's own destructive commands take comes back, also once git has collected its garbage.

use crate::*;

const COLLECT: &str =
    "git reflog expire --expire=now --expire-unreachable=now HEAD main && git gc -q --prune=now";

fn changes(world: &World, pathspecs: &[&str], revision: Option<&str>) -> Loss {
    let pathspecs = pathspecs.iter().map(|pathspec| pathspec.to_string()).collect();
    in_git(world, GitLoss::Changes { pathspecs, revision: revision.map(Into::into) })
}

fn with_topic_branch(world: World) -> World {
    world.sh("git switch -qc topic && echo work > work.txt && git add -A && git commit -qm Work && git switch -q main");
    world
}

#[test]
fn a_hard_reset_of_staged_and_unstaged_work() {
    for format in ["sha1", "sha256"] {
        let world = Setup::without_binary().git_init(&format!("--object-format={format}")).build();
        world.sh("echo staged > README.md; echo new > new.txt; echo gone > gone.txt; git add -A; rm gone.txt
                  echo unstaged >> README.md; git rm -q --cached config.toml; echo local > config.toml");
        assert_round_trip(&world, &format!("git reset -q --hard && {COLLECT}"), changes(&world, &[], None));
        assert_eq!(world.sh("git show :README.md :gone.txt"), "staged\ngone\n");
    }
}

#[test]
fn a_hard_reset_to_an_earlier_commit() {
    let world = with_topic_branch(world());
    world.sh("git merge -q topic && git branch -qd topic && echo more >> work.txt");
    let loss = changes(&world, &[], Some("HEAD~1"));
    assert!(assess_command(&world, "git reset", [loss.clone()]).describe().contains("1 commit of main"));
    assert_round_trip(&world, &format!("git reset -q --hard HEAD~1 && {COLLECT}"), loss);
}

#[test]
fn a_branch_that_has_moved_on_is_not_moved_back() {
    let world = with_topic_branch(world());
    world.sh("git merge -q topic");
    let old = world.head();
    let snapshot = destroy(&world, "git reset -q --hard HEAD~1", changes(&world, &[], Some("HEAD~1")));
    world.sh("git commit -q --allow-empty -m Later");
    let later = world.head();
    undo(&world, &snapshot);
    assert_eq!(world.head(), later);
    assert_eq!(
        world.sh("git for-each-ref --format='%(objectname)' 'refs/heads/main-recovered-*'").trim(),
        old
    );
}

#[test]
fn untracked_files_that_a_revision_overwrites() {
    let world = with_topic_branch(world());
    world.sh("mkdir work.txt; echo mine > work.txt/inner");
    let snapshot = destroy(&world, "git checkout -qf topic", changes(&world, &[], Some("topic")));
    undo(&world, &snapshot);
    assert_eq!(world.read("work.txt/inner"), "mine\n");
}

#[test]
fn a_file_where_a_tracked_directory_was() {
    let world = world();
    world.sh("rm -r tests; echo mine > tests");
    let snapshot = destroy(&world, "git reset -q --hard", changes(&world, &[], None));
    undo(&world, &snapshot);
    assert_eq!(world.read("tests"), "mine\n");
}

#[test]
fn changes_that_git_was_told_to_overlook() {
    let world = world();
    world.sh("git update-index --assume-unchanged config.toml README.md; echo 'secret = 1' >> config.toml");
    assert_eq!(assess(&world, changes(&world, &[], None)).files, 1);
    assert_round_trip(&world, "git checkout-index -f config.toml", changes(&world, &[], None));
}

#[test]
fn pathspecs_start_where_the_command_runs() {
    let world = world();
    world.sh("echo a >> app/cart.py; echo b >> README.md");
    let what = GitLoss::Changes { pathspecs: vec![".".into()], revision: None };
    let loss = Loss::Git { dir: world.path("app"), what };
    assert_eq!(assess(&world, loss.clone()).files, 1);
    assert_round_trip(&world, "cd app && git checkout -q .", loss);
}

#[test]
fn a_clean_of_ignored_files_and_nested_repositories() {
    let world = world();
    world.sh(
        "echo a > .env; mkdir -p out/empty; echo b > 'tab\there'; git init -q nested; echo c > nested/file",
    );
    let arguments = ["-dx", "-ff", "--no-dry-run"].map(String::from).into();
    assert_round_trip(&world, "git clean -qffdx", in_git(&world, GitLoss::Clean { arguments }));
    assert!(world.path("nested/.git/HEAD").exists());
}

#[test]
fn staged_content_of_a_removed_directory() {
    let world = world();
    world.sh("echo staged > app/new.py; git add -A; echo unstaged > app/new.py");
    let snapshot = destroy(&world, &format!("git rm -qrf app && {COLLECT}"), removal(&world, &["app"]));
    undo(&world, &snapshot);
    assert_eq!(world.sh("git show :app/new.py; cat app/new.py"), "staged\nunstaged\n");
}

#[test]
fn what_was_staged_since_is_saved_in_turn() {
    let world = world();
    let stage = |text: &str| world.sh(&format!("echo {text} > README.md; git add -A; echo disk > README.md"));
    stage("first");
    let snapshot = destroy(&world, "git reset -q --hard", changes(&world, &[], None));
    stage("second");
    let saved = undo(&world, &snapshot).saved.unwrap();
    assert_eq!(world.sh(&format!("{COLLECT}; git show :README.md")), "first\n");
    undo(&world, &saved);
    assert_eq!(world.sh("git show :README.md"), "second\n");
}

#[test]
fn stashes() {
    let world = world();
    world.sh("echo a >> README.md; git stash -qm one; echo b > new.txt; git stash -qum two");
    let one = assess(&world, in_git(&world, GitLoss::Stash { entry: Some("stash@{1}".into()) })).history;
    assert_eq!(one, ["stash \"On main: one\""]);
    assert_round_trip(
        &world,
        &format!("git stash clear && {COLLECT}"),
        in_git(&world, GitLoss::Stash { entry: None }),
    );
    assert_eq!(world.sh("git stash pop >/dev/null; cat new.txt"), "b\n");
}

#[test]
fn a_deleted_branch_is_kept_in_no_ref() {
    for name in ["topic", "$branch"] {
        let world = with_topic_branch(world());
        let command = format!("git branch -qD topic && {COLLECT} && ! git log --all --oneline | grep Work");
        assert_round_trip(&world, &command, in_git(&world, GitLoss::Branches(vec![name.into()])));
        assert_eq!(world.sh("git fsck && git show topic:work.txt"), "work\n");
    }
}

#[test]
fn a_removed_worktree() {
    let world = with_topic_branch(world());
    world.sh("git worktree add -q ../side topic && echo draft > ../side/draft.txt");
    let loss = in_git(&world, GitLoss::Worktree(world.path("side")));
    let snapshot = destroy(&world, "git worktree remove --force side", loss);
    undo(&world, &snapshot);
    assert_eq!(world.sh("git -C ../side status --porcelain --branch"), "## topic\n?? draft.txt\n");
}

#[test]
fn commits_that_only_a_reflog_reached() {
    let world = with_topic_branch(world());
    world.sh("git branch -qD topic");
    let snapshot = destroy(&world, COLLECT, in_git(&world, GitLoss::History));
    assert!(!world.try_sh("git show HEAD@{1}:work.txt").ok());
    undo(&world, &snapshot);
    assert_eq!(world.sh("git show HEAD@{1}:work.txt"), "work\n");
}

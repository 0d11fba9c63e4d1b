//! A missing, moved, altered or wrongly signed seal fails, with the commit and the cause.

use crate::*;

const NOTES: &str = "git notes --ref gateguard/one";

#[test]
fn seals_not_fetched_differ_from_unsealed() {
    let team = Team::new();
    let first = team.unsealed();
    assert_eq!(team.verdicts(), ["not-fetched"]);
    assert!(
        team.world.try_sh("gateguard verify").stdout.contains("git fetch origin 'refs/notes/gateguard/*")
    );
    team.sealed();
    assert_eq!(team.verdicts(), ["unsealed", "sealed"]);
    let annotated = team.world.try_sh("cd app && gateguard verify --format github").stdout;
    assert!(
        annotated.starts_with(&format!("::error title=GateGuard::{} \"Change\": unsealed", first.commit))
    );
}

#[test]
fn each_kind_of_tampering_is_named() {
    let team = Team::new();
    let good = team.sealed();
    team.unsealed();
    team.world.sh(&format!("{NOTES} copy {} HEAD", good.commit));
    let commit = team.unsealed().commit;
    team.world.sh(&format!("{NOTES} show {0} | sed s/{0}/{commit}/ | {NOTES} add -F - HEAD", good.commit));
    team.seal(&team.stranger(), team.unsealed());
    team.seal(&team.key, Statement { replay_of_unsealed: true, ..team.unsealed() });
    team.unsealed();
    team.world.sh(&format!("{NOTES} add -m 'Looks fine to me' HEAD"));
    assert_eq!(
        team.verdicts(),
        ["sealed", "moved", "altered", "unknown-signer", "replay-of-unsealed", "malformed"]
    );
}

#[test]
fn rubbish_in_seal_refs_neither_crashes_nor_spoils_a_good_seal() {
    let team = Team::new();
    let (good, bare) = (team.sealed().commit, team.unsealed().commit);
    team.world.sh(&format!(
        r#"blob=$(head -c 100000 /dev/urandom | git hash-object -w --stdin)
           git update-ref refs/notes/gateguard/blob $blob
           git update-ref refs/notes/gateguard/code HEAD
           git notes --ref gateguard/binary add -C $blob {good}
           inner=$(printf "100644 blob $blob\tx\n" | git mktree)
           tree=$(printf "040000 tree $inner\t{bare}\n160000 commit {bare}\t{good}\n" | git mktree)
           git update-ref refs/notes/gateguard/shapes $(git commit-tree -m odd $tree)"#
    ));
    assert_eq!(team.verdicts(), ["sealed", "malformed"]);
}

#[test]
fn a_replacement_object_hides_nothing() {
    let team = Team::new();
    team.unsealed();
    team.sealed();
    team.world.sh("git replace --graft HEAD main");
    assert_eq!(team.verdicts(), ["unsealed", "sealed"]);
}

#[test]
fn only_a_merge_that_git_itself_would_make_needs_no_seal() {
    let team = Team::new();
    for name in ["a", "b", "c"] {
        team.world.sh(&format!("git switch -qc {name} main"));
        team.seal(&team.key, team.commit(&format!("echo {name} > {name}.txt")));
    }
    for others in ["a", "a b"] {
        team.world.sh(&format!("git switch -qC topic c && git merge -q --no-ff {others}"));
        assert_eq!(team.verdicts().last().unwrap(), "clean-merge");
        team.world.sh("echo extra >> README.md && git commit -qa --amend --no-edit");
        assert_eq!(team.verdicts().last().unwrap(), "unclean-merge");
    }
}

#[test]
fn a_branch_cannot_choose_how_it_is_merged() {
    let team = Team::new();
    team.seal(&team.key, team.commit("echo one > README.md"));
    team.world.sh("git switch -qc other main");
    team.seal(&team.key, team.commit("echo two > README.md; echo '* merge=union' > .gitattributes"));
    team.world.sh("git merge -q topic");
    assert_eq!(team.verdicts(), ["sealed", "sealed", "unclean-merge"]);
}

#[test]
fn what_cannot_be_checked_is_an_error_and_no_pass() {
    let team = Team::new();
    team.unsealed();
    team.sealed();
    team.world.sh("git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow");
    let cases = [
        ("cd ../shallow; gateguard verify origin/main..origin/topic", "--unshallow"),
        ("gateguard verify HEAD", "no range"),
        ("gateguard verify nowhere..HEAD", "`nowhere` is no commit"),
        ("cd ../home; gateguard verify a..b", "not a git repository"),
        ("echo nonsense | gateguard verify --pre-receive", "OLD NEW REF"),
    ];
    for (command, complaint) in cases {
        let ran = team.world.try_sh(command);
        assert!(ran.code == 2 && ran.stderr.contains(complaint), "{command}: {ran:?}");
    }
}

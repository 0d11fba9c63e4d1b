//! `gateguard verify --pre-receive` as a bare repository's hook.

use crate::*;

pub fn guard(world: &World) {
    let hook = format!("#!/bin/sh\nHOME=/nonexistent exec '{BINARY}' verify --pre-receive\n");
    world.put("../up.git/hooks/pre-receive", hook);
    world.sh("chmod +x ../up.git/hooks/pre-receive");
}

fn guarded(team: Team) -> Team {
    guard(&team.world);
    team
}

#[track_caller]
fn assert_refused(team: &Team, refspec: &str, reason: &str) {
    let ran = team.world.try_sh(&format!("git push origin {refspec}"));
    assert!(!ran.ok() && ran.stderr.contains(reason), "{ran:?}");
}

#[test]
fn seals_count_from_an_earlier_push_or_the_same_one() {
    for format in ["", "--object-format=sha256"] {
        let team = guarded(Team::with(format, ""));
        let commit = team.sealed().commit;
        assert_refused(&team, "topic:main", commit.as_str());
        team.world.sh("git push -q origin topic:main 'refs/notes/*:refs/notes/*'");
        team.sealed();
        team.push_seals();
        team.world.sh("git push -q origin topic:main");
    }
}

#[test]
fn a_clean_merge_is_checked_in_quarantine() {
    let team = guarded(Team::new());
    team.sealed();
    team.world.sh("git switch -q main");
    team.seal(&team.key, team.commit("echo new > new.txt"));
    team.push_seals();
    team.world.sh("git merge -q topic && git push -q origin main");
}

#[test]
fn new_branches_are_checked_and_branches_can_be_deleted() {
    let team = guarded(Team::new());
    team.sealed();
    team.push_seals();
    team.world.sh("git push -q origin topic && git push -q origin :topic");
    team.commit(": > .gateguard.yml");
    assert_refused(&team, "topic", "unsealed");
}

#[test]
fn an_unchecked_ref_launders_nothing() {
    let team = guarded(Team::new());
    team.world.sh(
        "git switch -q --orphan pages && git commit -q --allow-empty -m Pages && git push -q origin pages",
    );
    team.world.sh("git switch -q topic");
    team.unsealed();
    team.world.sh("git push -qf origin topic:pages topic:refs/tags/v1");
    assert_refused(&team, "topic:main", "unsealed");
}

#[test]
fn a_topic_branch_follows_the_signers_of_the_default_branch() {
    let team = guarded(Team::new());
    let newcomer = team.stranger();
    team.world.sh("git push -q origin topic && git switch -q main");
    team.adopt_policy(&policy(&[&newcomer], ""));
    team.push_seals();
    team.world.sh("git push -q origin main && git switch -q topic");
    let by_retired_key = team.sealed();
    team.push_seals();
    assert_refused(&team, "topic", "not among the base's signers");
    team.seal(&newcomer, by_retired_key);
    team.push_seals();
    team.world.sh("git push -q origin topic");
}

#[test]
fn a_forced_push_cannot_go_back_to_before_the_policy() {
    let team = guarded(Team::new());
    team.sealed();
    team.push_seals();
    team.world.sh("git push -q origin topic topic:main && git push -qf origin main main:topic");
    assert_refused(&team, "+main~1:refs/heads/main", "rewinds");
    assert_refused(&team, "+main~1:refs/heads/topic", "rewinds");
}

#[test]
fn nobody_can_take_seals_away() {
    let team = guarded(Team::new());
    team.sealed();
    team.push_seals();
    let notes = "git notes --ref gateguard/one";
    assert_refused(&team, ":refs/notes/gateguard/one", "remove seals");
    assert_refused(&team, "+main:refs/notes/gateguard/one", "remove seals");
    for attack in ["remove HEAD", "add -f -m spoilt HEAD"] {
        team.world.sh(&format!("git fetch -q origin '+refs/notes/*:refs/notes/*' && {notes} {attack}"));
        assert_refused(&team, "refs/notes/gateguard/one", "remove seals");
    }
}

//! Keys, the format of a seal, and seals under concurrent use.

use std::thread;

use gateguard_seal::is_sealed;

use crate::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/seals/format-1.bundle");

#[test]
fn one_private_key_is_made_however_many_ask_at_once() {
    let world = Setup::new(BINARY).without_git().build();
    let printed = world.sh("(for n in 1 2 3 4 5 6 7 8; do gateguard key & done; wait) | sort -u");
    assert_eq!(printed.trim(), world.json("key --json")["key"]);
    assert_eq!(world.sh("ls -lA ~/.gateguard | sed 1d | cut -c1-10"), "-rw-------\n");
    world.put(world.state.join("key"), "garbled");
    assert!(world.try_sh("gateguard key").stderr.contains("move it away"));
    assert_eq!(world.read(world.state.join("key")), "garbled");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn openssh_reads_the_key_and_checks_a_seal() {
    let team = Team::new();
    team.sealed();
    assert_eq!(team.world.sh("ssh-keygen -y -f ~/.gateguard/key").trim(), team.key.public());
    let check = "ssh-keygen -Y verify -f signers -I me -n gateguard-seal -s signature";
    team.world.sh(&format!(
        r#"echo "me $(gateguard key)" > signers
           git notes --ref gateguard/one show HEAD > seal
           sed 1d seal > signature
           head -n 1 seal | {check} && ! head -n 1 seal | sed s/agent-edit/person/ | {check}"#
    ));
}

#[test]
fn a_seal_is_an_in_toto_statement() {
    let team = Team::new();
    let sealed = team.sealed();
    let line = team.world.sh("git notes --ref gateguard/one show HEAD | head -n 1");
    let statement: serde_json::Value = serde_json::from_str(&line).unwrap();
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(statement["subject"][0]["digest"]["gitCommit"], sealed.commit.as_str());
    assert_eq!(statement["predicate"]["changes"][0]["proof"], "predicted");
}

#[test]
fn the_first_format_still_verifies() {
    let world = Setup::new(BINARY).without_init().without_history().build();
    world.sh(&format!("git fetch -qu '{FIXTURE}' 'refs/*:refs/*'"));
    assert_eq!(world.json("verify --json main..topic")["commits"][0]["status"], "sealed");
}

#[test]
fn only_a_trusted_seal_of_an_original_makes_a_commit_sealed() {
    let team = Team::new();
    let statements = [
        team.sealed(),
        team.unsealed(),
        team.seal(&team.stranger(), team.unsealed()),
        team.seal(&team.key, Statement { replay_of_unsealed: true, ..team.unsealed() }),
    ];
    let commits = statements.map(|statement| statement.commit);
    assert_eq!(
        is_sealed(&team.repo(), &commits, &[team.key.public().into()]).unwrap(),
        [true, false, false, false]
    );
}

#[test]
fn worktrees_sealing_at_once_lose_nothing() {
    let team = Team::new();
    let statements: Vec<_> = (0..16).map(|_| team.unsealed()).collect();
    team.world.sh("git worktree add -q ../side main");
    let repos = [team.repo(), Repo::at(&team.world.top.join("side")).unwrap()];
    thread::scope(|scope| {
        for (statement, repo) in statements.chunks(1).zip(repos.iter().cycle()) {
            scope.spawn(|| gateguard_seal::seal(repo, CLONE_ID, &team.key, statement).unwrap());
        }
    });
    assert_eq!(team.verdicts(), ["sealed"; 16]);
}

/// Seals each statement in a clone of its own, and returns those clones.
fn sealed_in_clones(team: &Team, ids: &[&str]) -> Vec<Repo> {
    let statements: Vec<_> = ids.iter().map(|_| team.unsealed()).collect();
    team.world.sh("git push -q origin topic");
    let clone = |(number, (id, statement)): (usize, (&&str, Statement))| {
        team.world.sh(&format!("git clone -q ../up.git ../clone{number}"));
        let repo = Repo::at(&team.world.top.join(format!("clone{number}"))).unwrap();
        gateguard_seal::seal(&repo, id, &team.key, &[statement]).unwrap();
        repo
    };
    ids.iter().zip(statements).enumerate().map(clone).collect()
}

#[test]
fn eight_clones_pushing_at_once_lose_no_seal() {
    let (team, ids) = (Team::new(), ["a", "b", "c", "d", "e", "f", "g", "h"]);
    let clones = sealed_in_clones(&team, &ids);
    thread::scope(|scope| {
        for (repo, id) in clones.iter().zip(ids) {
            scope.spawn(move || gateguard_seal::push(repo, id, "origin").unwrap());
        }
    });
    assert!(team.world.sh("cd ../up.git && gateguard verify main..topic").contains("8 sealed"));
}

#[test]
fn copies_of_one_clone_merge_their_seals() {
    let team = Team::new();
    for repo in sealed_in_clones(&team, &["same"; 3]) {
        gateguard_seal::push(&repo, "same", "origin").unwrap();
    }
    assert!(team.world.sh("cd ../up.git && gateguard verify main..topic").contains("3 sealed"));
}

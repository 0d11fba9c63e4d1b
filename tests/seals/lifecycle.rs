//! Seals as the installed hooks make and send them, checked by a guarded server.

use gateguard_testkit::Call;

use crate::*;

/// A clone with the boundary on, on the branch `topic`.
fn enrolled() -> World {
    let world = World::new(BINARY);
    world.put(".gateguard.yml", format!("boundary:\n  signers: [{}]\n", world.sh("gateguard key").trim()));
    assert!(world.person("gateguard adopt --yes .gateguard.yml", "").ok());
    world.sh("git commit -qam Enrol && git init -q --bare ../up.git && git remote add origin ../up.git");
    crate::server::guard(&world);
    world.sh("git push -q origin main && git switch -qc topic");
    world
}

fn commit_file(world: &World, path: &str) {
    world.agent().does(Call::write(path, "VALUE = 1\n"));
    world.accepts(World::COMMIT);
}

#[test]
fn seals_follow_an_amendment_a_rebase_and_a_merge() {
    let world = enrolled();
    commit_file(&world, "one.py");
    world.agent().does(Call::bash("sed -i.log s/1/2/ one.py && mv README.md NOTES.md"));
    world.sh(
        "git add -A && git commit -q --amend -m Amended && git push -q origin topic && git switch -q main",
    );
    commit_file(&world, "two.py");
    world.sh("git push -q origin main && git rebase -q main topic && git push -qf origin topic");
    world.sh("git switch -q main && git merge -q --no-ff topic && git push -q origin main");
    assert!(world.sh("cd ../up.git && gateguard verify main~2..main").contains("3 new commits"));
}

#[test]
fn a_commit_made_elsewhere_stays_unsealed_until_a_signer_adopts_it() {
    let world = enrolled();
    world.sh("git clone -q ../up.git ../theirs && cd ../theirs && echo more >> README.md && git commit -qam Theirs");
    commit_file(&world, "one.py");
    world.sh("git remote add theirs ../theirs && git fetch -q theirs && git cherry-pick theirs/main");
    assert!(world.try_sh("git push origin topic").stderr.contains("replays an unsealed commit"));
    let adopted = world.person("gateguard adopt --yes --commit HEAD", "");
    assert!(adopted.ok(), "{adopted:?}");
    world.sh("git push -q origin topic");
}

#[test]
fn a_key_is_enrolled_by_pull_request() {
    let world = enrolled();
    let newcomer = world.sh("GATEGUARD_STATE_DIR=../newcomer gateguard key");
    world
        .put(".gateguard.yml", world.read(".gateguard.yml").replace(']', &format!(", {}]", newcomer.trim())));
    assert!(world.person("gateguard adopt --yes .gateguard.yml", "").ok());
    world.sh("git commit -qam Newcomer && git push -q origin topic topic:main");
}

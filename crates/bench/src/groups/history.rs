//! Work that grows with the number of commits.

use std::time::Duration;

use gateguard_git::{Oid, Repo, RepoPath};
use gateguard_host::StateDir;
use gateguard_seal::{Attested, Key, Statement};
use gateguard_testkit::World;

use crate::Bench;
use crate::job::Job;
use crate::projects::{self, module_path};
use crate::session::{CLAUDE, Session};
use crate::table::Baseline;

const SEALED: usize = 1_000;
const PER_SIGNATURE: Duration = Duration::from_micros(200);
const PICKS: usize = 50;

pub fn verify(bench: &Bench) {
    let world = &bench.setup().files(projects::typescript(SEALED + 1)).without_init().build();
    let key = Key::ensure(&StateDir::at(&world.state)).expect("a writable home");
    let policy = format!("boundary:\n  signers: [{}]\n", key.public());
    world.put(".gateguard.yml", &policy);
    world.sh(World::COMMIT);
    Job::line(world, "git fast-import --quiet").input(one_file_commits()).run();

    let statement = |(number, commit)| Statement {
        commit: Oid::parse(commit).expect("an id from git"),
        policy: gateguard_config::policy_digest(&policy),
        ledger_head: "0".repeat(64),
        changes: vec![Attested {
            path: RepoPath::new(module_path(number)),
            producer: "agent-edit".into(),
            proof: "predicted".into(),
        }],
        replay_of_unsealed: false,
    };
    let statements: Vec<_> =
        world.sh("git rev-list --reverse main..topic").lines().enumerate().map(statement).collect();
    let repo = Repo::at(&world.root).expect("a repository");
    gateguard_seal::seal(&repo, "bench", &key, &statements).expect("a writable repository");
    world.sh("git gc -q");

    bench.table.heading("Seals");
    let log = Baseline::new("`git log --raw`", || Job::line(world, "git log --raw main..topic"));
    bench.table.row(
        "`verify` of 1,000 sealed commits",
        log.target(2.0).plus(PER_SIGNATURE * SEALED as u32),
        || Job::line(world, "gateguard verify main..topic").says("1000 sealed"),
    );
}

fn one_file_commits() -> String {
    let commits = (0..SEALED).map(|number| {
        let header = "commit refs/heads/topic\ncommitter Test <test@example.com> 1800000000 +0000\ndata 0";
        format!("{header}\nM 100644 inline {}\ndata <<END\n// {number}\nEND\n", module_path(number))
    });
    ["reset refs/heads/topic\nfrom refs/heads/main^0\n".into()].into_iter().chain(commits).collect()
}

pub fn rebase(bench: &Bench) {
    let setup = || bench.setup().files(projects::typescript(500));
    let (guarded, plain) = (&setup().build(), &setup().without_init().build());
    plain.put(".git/hooks/reference-transaction", "#!/bin/sh\n");
    plain.sh("chmod +x .git/hooks/reference-transaction");
    let session = Session::start(guarded, &CLAUDE);
    let edit = |file: &str| session.does(&session.edit(file));
    let append = |file: &str| plain.put(file, plain.read(file) + "// more\n");

    bench.table.heading("Git's own replays");
    let baseline = Baseline::new("the same with a hook that does nothing", rebases(plain, &append));
    bench.table.row("`git rebase` of 50 commits", baseline.target(2.0), rebases(guarded, &edit));
    Job::line(guarded, "gateguard status").run();
}

/// Makes a branch of [`PICKS`] commits. Each call then moves `main` on, so that there is something to rebase onto.
fn rebases<'w>(world: &'w World, change: &'w dyn Fn(&str)) -> impl FnMut() -> Job<'w> {
    world.sh("git switch -qc topic");
    for number in 0..PICKS {
        change(&module_path(number));
        world.sh(World::COMMIT);
    }
    move || {
        world.sh("git switch -q main");
        change(&module_path(PICKS));
        world.sh(&format!("{} && git switch -q topic", World::COMMIT));
        Job::line(world, "git rebase main").says("Successfully rebased")
    }
}

//! The measurements, in groups that share their set-up.

mod commands;
mod history;
mod hook;
mod large;
mod peers;
mod tree;

use gateguard_testkit::World;

use crate::{Bench, projects};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Group {
    /// The hook's common events and a first touch, in 5,000 files
    Hook,
    /// Every event of each client
    Clients,
    /// Every command
    Commands,
    /// The three groups above again, after many recorded edits
    Aged,
    /// Importers, stray writes, status and a commit in a large tree
    Tree,
    /// 1,000 sealed commits
    Verify,
    /// A rebase of 50 commits
    Rebase,
    /// A huge transcript, edit, command, commit and deletion
    Large,
    /// The hook beside gateguard-ai and ecc-universal
    Peers,
}

impl Group {
    pub fn run(self, bench: &Bench) {
        match self {
            Self::Hook => hook::young(bench),
            Self::Clients => hook::clients(bench, &project(bench), "a new ledger"),
            Self::Commands => commands::all(bench, &project(bench), "a new ledger"),
            Self::Aged => hook::aged(bench),
            Self::Tree => tree::run(bench),
            Self::Verify => history::verify(bench),
            Self::Rebase => history::rebase(bench),
            Self::Large => large::run(bench),
            Self::Peers => peers::run(bench),
        }
    }
}

/// 5,000 TypeScript files under the boundary, with one generator and this machine's key enrolled.
fn project(bench: &Bench) -> World {
    let policy = r#"printf 'boundary:\n  signers: ["%s"]\n  producers:
    stamp: {kind: generator, command: [sh, -c, "echo $$ > stamp.txt"], writes: [stamp.txt]}\n' "$(gateguard key)""#;
    settled(
        bench
            .setup()
            .files(projects::typescript(5_000))
            .before(&format!("{policy} > .gateguard.yml"))
            .build(),
    )
}

/// Git and GateGuard both read a file again while it is as young as their record of it.
fn settled(world: World) -> World {
    world.sh("sync; sleep 2; git status");
    world
}

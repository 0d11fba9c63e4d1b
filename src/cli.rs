//! The command line.

use clap::Parser;
use gateguard_clients::Client;

use crate::commands::*;
use crate::{Outcome, hook};

/// A gate and a commit boundary for repositories that coding agents change
#[derive(Parser)]
#[command(name = "gateguard", version)]
pub enum Cli {
    /// Set up the gate and the boundary in this repository
    Init(init::Args),
    /// Watch a denial, a retry, an accepted commit and a rejected one, in a throwaway repository
    Demo,
    /// List every change on disk with its standing; exit 1 if any is ungoverned
    Status(status::Args),
    /// Put back the last governed content, after a snapshot
    Restore(restore::Args),
    /// Take ungoverned content, commits or settings as your own (a person at a terminal only)
    Adopt(adopt::Args),
    /// Run a command whose writes are declared beforehand
    Write(write::Args),
    /// Run a registered generator and record its output
    Run(run::Args),
    /// Show who wrote what, under which decision
    Log(log::Args),
    /// Show how a command string is understood; runs nothing
    Explain(explain::Args),
    /// Show what the gate would tell an agent about a file
    Facts(facts::Args),
    /// List what destructive commands took
    Snapshots(snapshots::Args),
    /// Restore a snapshot
    Undo(undo::Args),
    /// Summarise the gate's decisions
    Report(report::Args),
    /// Print this machine's public key
    Key(key::Args),
    /// Check the seals of commits; needs no ledger
    Verify(verify::Args),
    /// Print shell completions
    Completions(completions::Args),
    /// Print the manual page
    Man(man::Args),
    /// Prove that the hooks fire, and say how to mend what doesn't
    Doctor(doctor::Args),
    /// Remove the hooks that `init` added; the ledger stays (a person at a terminal only)
    Uninstall(uninstall::Args),
    /// Answer one event of an agent's client, from standard input
    Hook {
        /// claude, codex or gemini
        #[arg(long, value_name = "NAME", default_value_t)]
        agent: Client,
    },
}

impl Cli {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Init(args) => init::run(args),
            Self::Status(args) => status::run(args),
            Self::Restore(args) => restore::run(args),
            Self::Adopt(args) => adopt::run(args),
            Self::Write(args) => write::run(args),
            Self::Run(args) => run::run(args),
            Self::Log(args) => log::run(args),
            Self::Uninstall(args) => uninstall::run(args),
            Self::Demo => demo::run(),
            Self::Hook { agent } => Ok(hook::agent::run(agent)),
            Self::Explain(args) => explain::run(args),
            Self::Facts(args) => facts::run(args),
            Self::Snapshots(args) => snapshots::run(args),
            Self::Undo(args) => undo::run(args),
            Self::Report(args) => report::run(args),
            Self::Key(args) => key::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
            Self::Doctor(args) => doctor::run(args),
        }
    }
}

//! The command line.

use clap::Parser;

use crate::Outcome;
use crate::commands::*;

/// A gate and a commit boundary for repositories that coding agents change
#[derive(Parser)]
#[command(name = "gateguard", version)]
pub enum Cli {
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
}

impl Cli {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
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

//! `gateguard write`. It only runs the command: the agent's hook reads the paths, gates them and records them.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Context;

use crate::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// The files that the command writes; quote a glob so that it also covers new files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<OsString>,
    /// The command, after `--`
    #[arg(value_name = "COMMAND", last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    if gateguard_clients::agent_marks().is_none() {
        output::complain(
            "outside an agent's call this records nothing; a person uses `gateguard adopt` afterwards",
        );
    }
    let (program, arguments) = args.command.split_first().context("there is no command")?;
    let status =
        Command::new(program).args(arguments).status().with_context(|| format!("can't run {program:?}"))?;
    Ok(Outcome::Exited(status.code().map_or(1, |code| code as u8)))
}

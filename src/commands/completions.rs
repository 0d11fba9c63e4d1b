//! `gateguard completions`.

use std::io::{self, Write};

use clap::CommandFactory;

use crate::Outcome;
use crate::cli::Cli;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write them for
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    // Into memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "gateguard", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Outcome::Fine)
}

//! `gateguard run`.

use std::io::Write;

use gateguard_host::text;

use crate::{Outcome, project};

#[derive(clap::Args)]
pub struct Args {
    /// A generator's name in the policy
    producer: String,
    /// More arguments for its command, after `--`
    #[arg(value_name = "ARGS", last = true)]
    arguments: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let generated = project::boundary()?.run_producer(&args.producer, &args.arguments)?;
    let paths = generated.changed.iter().map(ToString::to_string);
    let changed = if generated.changed.is_empty() { "nothing".to_owned() } else { text::list(paths, 10) };
    // Standard output is the generator's.
    writeln!(std::io::stderr(), "gateguard: {} changed {changed}", args.producer).ok();
    match generated.exit_code {
        Some(code) => Ok(Outcome::Exited(code as u8)),
        None => anyhow::bail!("{} was killed, or ran past its `timeout`", args.producer),
    }
}

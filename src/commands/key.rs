//! `gateguard key`.

use std::io::Write;

use gateguard_host::StateDir;
use gateguard_seal::Key;

use crate::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, with the key's fingerprint
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let key = Key::ensure(&StateDir::locate())?;
    if args.json {
        output::json(&serde_json::json!({"key": key.public(), "fingerprint": key.fingerprint()}))?;
    } else {
        writeln!(output::stdout(), "{}", key.public())?;
    }
    Ok(Outcome::Fine)
}

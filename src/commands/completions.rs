//! `gateguard completions`.

use crate::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("`completions` is not built yet")
}

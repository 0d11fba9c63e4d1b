//! `gateguard snapshots`.

use crate::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("`snapshots` is not built yet")
}

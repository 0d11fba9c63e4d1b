//! `gateguard uninstall`.

use std::io::Write;

use gateguard_boundary::setup;
use gateguard_clients::{LOCAL_SETTINGS, Place, Site};
use gateguard_git::Repo;
use gateguard_host::text;
use serde_json::json;

use crate::person::Terminal;
use crate::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// Also remove the gate from your own settings, which serve all your projects
    #[arg(long)]
    user: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    Terminal::required_for("uninstall", true)?;
    let repo = Repo::current();
    let site = Site::locate(&repo.as_ref().map_or_else(std::env::current_dir, |repo| Ok(repo.root.clone()))?);
    let mut changed = repo.as_ref().map(setup::uninstall).transpose()?.unwrap_or_default();
    let places = if args.user || repo.is_none() { &Place::ALL[..] } else { &[Place::Local, Place::Shared] };
    let mut failures = Vec::new();
    for result in gateguard_clients::unregister(&site, places) {
        result.map_or_else(|error| failures.push(error), |file| changed.push(file));
    }
    if let Some(repo) = repo.filter(|repo| !repo.root.join(LOCAL_SETTINGS).exists()) {
        setup::include_again(&repo, LOCAL_SETTINGS)?;
    }
    let changed: Vec<_> = changed.iter().map(|file| text::clean(&file.to_string_lossy(), 4096)).collect();
    let remains = gateguard_clients::registrations(&site)
        .into_iter()
        .flatten()
        .any(|found| found.place == Place::User && !found.ours.is_empty());
    if args.json {
        output::json(&json!({ "changed": changed }))?;
    } else {
        let mut out = output::stdout();
        changed.iter().try_for_each(|file| writeln!(out, "Removed GateGuard from {file}"))?;
        writeln!(
            out,
            "{}",
            if changed.is_empty() {
                "GateGuard had no hooks here."
            } else {
                "The ledger and .gateguard.yml stay."
            }
        )?;
        if remains {
            writeln!(
                out,
                "The gate is still in your own settings, for all your projects; `gateguard uninstall --user` removes it."
            )?;
        }
    }
    failures.into_iter().next().map_or(Ok(Outcome::Fine), |failure| Err(failure.into()))
}

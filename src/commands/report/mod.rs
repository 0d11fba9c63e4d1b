//! `gateguard report`: the gate's decisions, for a terminal, as JSON or as one page.

mod charts;
mod page;
mod repository;
mod terminal;
mod timeline;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gateguard_gate::summary::Summary;
use gateguard_git::Repo;
use gateguard_host::{StateDir, text};

use crate::{Outcome, output};

const HOW_TO_RECORD: &str =
    "No decisions are recorded. Set `metrics: true` in .gateguard.yml, or GATEGUARD_METRICS=1.";

#[derive(clap::Args)]
pub struct Args {
    /// The state directory to read, in place of your own
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Write one self-contained page; inside a repository it also shows commits, rejections and snapshots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let state = match &args.dir {
        Some(dir) if dir.exists() && !dir.is_dir() => anyhow::bail!("{} is not a directory", shown(dir)),
        Some(dir) => StateDir::at(std::path::absolute(dir)?),
        None => StateDir::locate(),
    };
    let summary = Summary::read(&state)
        .with_context(|| format!("can't read the metrics in {}", shown(state.path())))?;
    if let Some(file) = &args.html {
        let project = Repo::current().map(|repo| repository::Project::read(&repo, &state));
        let page = page::render(&summary, project.as_ref());
        std::fs::write(file, page).with_context(|| format!("can't write {}", shown(file)))?;
    }
    match &args.html {
        _ if args.json => output::json(&summary)?,
        Some(file) => writeln!(output::stdout(), "Wrote {}", shown(file))?,
        None => terminal::write(&mut output::stdout(), &summary, &shown(state.path()))?,
    }
    Ok(Outcome::Fine)
}

fn shown(path: &Path) -> String {
    text::clean(&path.to_string_lossy(), 500)
}

//! `gateguard snapshots`.

use std::io::Write;
use std::path::Path;

use gateguard_git::Repo;
use gateguard_host::{StateDir, clock, text};
use gateguard_snapshot::{Snapshot, Store};
use serde_json::{Value, json};

use crate::Outcome;
use crate::output::{self, FAINT, NOTICE, STRONG};

#[derive(clap::Args)]
pub struct Args {
    /// Those of every project
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let store = store()?;
    let snapshots = if args.all { store.list_all()? } else { store.list()? };
    if args.json {
        output::json(&json!({"snapshots": snapshots.iter().map(to_json).collect::<Vec<_>>()}))?;
        return Ok(Outcome::Fine);
    }
    let mut out = output::stdout();
    for snapshot in &snapshots {
        let taken = time(snapshot).to_zoned_datetime(jiff::tz::TimeZone::system());
        writeln!(out, "{STRONG}{}{STRONG:#}  {}  {}", snapshot.id, taken.strftime("%F %T"), snapshot.label)?;
        let amount = format!("{}, {}", text::count(snapshot.files, "file"), text::size(snapshot.bytes));
        let more = if snapshot.sample.len() > 4 { ", …" } else { "" };
        let names = snapshot.sample[..snapshot.sample.len().min(4)].join(", ");
        writeln!(out, "    {amount}: {names}{more}")?;
        if args.all {
            writeln!(out, "    {FAINT}in {}{FAINT:#}", shown(&snapshot.project))?;
        }
        write_gaps(&mut out, snapshot)?;
    }
    match (snapshots.is_empty(), args.all) {
        (true, true) => writeln!(out, "There are no snapshots.")?,
        (true, false) => writeln!(out, "This project has no snapshots; --all lists those of every project.")?,
        (false, _) => {
            writeln!(out, "\n`gateguard undo [ID] [PATH...]` restores one; with no ID, the latest.")?
        }
    }
    Ok(Outcome::Fine)
}

/// The store, as seen from the project that the current directory is in.
pub(super) fn store() -> anyhow::Result<Store> {
    let project = Repo::current().map_or_else(std::env::current_dir, |repo| Ok(repo.root))?;
    Ok(Store::new(&StateDir::locate(), &project))
}

/// What the snapshot doesn't hold of the loss.
pub(super) fn write_gaps(out: &mut impl Write, snapshot: &Snapshot) -> std::io::Result<()> {
    if !snapshot.skipped.is_empty() {
        let names =
            snapshot.skipped.iter().map(|dir| shown(dir.strip_prefix(&snapshot.project).unwrap_or(dir)));
        writeln!(out, "    {FAINT}rebuildable, so not saved: {}{FAINT:#}", text::list(names, 5))?;
    }
    if snapshot.partial {
        writeln!(out, "    {NOTICE}only part of the loss could be saved{NOTICE:#}")?;
    }
    Ok(())
}

pub(super) fn to_json(snapshot: &Snapshot) -> Value {
    json!({
        "id": snapshot.id,
        "time": time(snapshot),
        "label": snapshot.label,
        "project": snapshot.project.to_string_lossy(),
        "files": snapshot.files,
        "bytes": snapshot.bytes,
        "sample": snapshot.sample,
        "skipped": snapshot.skipped.iter().map(|dir| dir.to_string_lossy()).collect::<Vec<_>>(),
        "partial": snapshot.partial,
    })
}

pub(super) fn shown(path: &Path) -> String {
    text::clean(&path.to_string_lossy(), 500)
}

fn time(snapshot: &Snapshot) -> jiff::Timestamp {
    output::timestamp(clock::to_ms(snapshot.taken))
}

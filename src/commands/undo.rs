//! `gateguard undo`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gateguard_host::{paths, text};
use gateguard_snapshot::{Error, Request, Snapshot, Store, Undone};
use serde_json::json;

use super::snapshots::{shown, store, to_json, write_gaps};
use crate::Outcome;
use crate::output::{self, FAINT, GOOD, STRONG};

const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A snapshot's id, or its start [default: the project's latest; with paths, the latest that holds them]
    id: Option<PathBuf>,
    /// Restore only these files and directories
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Put the files below this directory instead of where they were
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// List the files that would be restored, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let (store, cwd) = (store()?, std::env::current_dir()?);
    let (candidates, first_path) = candidates(&store, args.id.as_deref())?;
    let request = Request {
        paths: first_path.into_iter().chain(args.paths).map(|path| paths::resolve(&cwd, path)).collect(),
        to: args.to.map(|dir| paths::resolve(&cwd, dir)),
        dry_run: args.dry_run,
    };
    let (snapshot, undone) = undo_first_that_fits(&store, candidates, &request)?;
    if args.json {
        output::json(&json!({
            "snapshot": to_json(&snapshot),
            "restored": undone.restored.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
            "unchanged": undone.unchanged,
            "history": undone.history,
            "saved": undone.saved.as_ref().map(|saved| &saved.id),
            "problems": undone.problems.iter().map(Error::to_string).collect::<Vec<_>>(),
        }))?;
    } else {
        print(&snapshot, &undone, &cwd, args.dry_run)?;
    }
    if undone.problems.is_empty() {
        return Ok(Outcome::Fine);
    }
    undone.problems.iter().take(MOST_LISTED).for_each(output::complain);
    anyhow::bail!("not everything was restored; the snapshot {} is kept", snapshot.id)
}

/// The snapshots to try, and the first argument if it is a path and no id.
fn candidates(store: &Store, first: Option<&Path>) -> anyhow::Result<(Vec<Snapshot>, Option<PathBuf>)> {
    let Some(first) = first else { return Ok((store.list()?, None)) };
    let word = first.to_string_lossy();
    if word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok((vec![store.find(&word)?], None))
    } else {
        Ok((store.list()?, Some(first.to_owned())))
    }
}

fn undo_first_that_fits(
    store: &Store,
    candidates: Vec<Snapshot>,
    request: &Request,
) -> anyhow::Result<(Snapshot, Undone)> {
    let (several, mut missing) = (candidates.len() > 1, None);
    for snapshot in candidates {
        match store.undo(&snapshot.id, request) {
            Err(Error::NotHeld(path)) if several => missing = Some(path),
            Err(error @ Error::Uninsured(_)) => {
                return Err(error)
                    .context("what is in the way must be saved first; move it, or restore with --to DIR");
            }
            undone => return Ok((snapshot, undone?)),
        }
    }
    match missing {
        Some(path) => anyhow::bail!("no snapshot of this project holds {}", shown(&path)),
        None => {
            anyhow::bail!("this project has no snapshots; `gateguard snapshots --all` lists every project's")
        }
    }
}

fn print(snapshot: &Snapshot, undone: &Undone, cwd: &Path, dry_run: bool) -> anyhow::Result<()> {
    let mut out = output::stdout();
    writeln!(out, "Snapshot {STRONG}{}{STRONG:#}, taken before: {}", snapshot.id, snapshot.label)?;
    let (verb, most) = if dry_run { ("would restore", usize::MAX) } else { ("restored", MOST_LISTED) };
    let files = undone.restored.iter().take(most).map(|path| shown(path.strip_prefix(cwd).unwrap_or(path)));
    let rest =
        undone.restored.len().checked_sub(most).filter(|rest| *rest > 0).map(|rest| format!("{rest} more"));
    for what in files.chain(rest).chain(undone.history.iter().map(|phrase| text::clean(phrase, 500))) {
        writeln!(out, "    {GOOD}{verb}{GOOD:#} {what}")?;
    }
    if undone.unchanged > 0 {
        writeln!(out, "    {FAINT}{} needed no change{FAINT:#}", text::count(undone.unchanged, "file"))?;
    }
    write_gaps(&mut out, snapshot)?;
    if let Some(saved) = &undone.saved {
        writeln!(out, "What was overwritten is saved: `gateguard undo {}` brings it back.", saved.id)?;
    }
    Ok(())
}

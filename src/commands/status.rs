//! `gateguard status`.

use std::io::Write;

use gateguard_boundary::report::{Change, Place, Standing, Status, dropped_notice};
use gateguard_config::Mode;
use serde_json::{Value, json};

use crate::output::{self, BAD, FAINT, GOOD, NOTICE};
use crate::{Outcome, project};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let boundary = project::boundary()?;
    let (status, mode) = (boundary.status()?, boundary.policy().mode);
    if args.json {
        output::json(&json!({
            "clean": status.is_clean(),
            "mode": mode,
            "changes": status.changes.iter().map(to_json).collect::<Vec<_>>(),
            "unaccepted": status.unaccepted.iter().map(|commit| &commit.commit).collect::<Vec<_>>(),
            "dropped": status.dropped,
            "unapproved": status.drift.iter().map(|drift| drift.what).collect::<Vec<_>>(),
        }))?;
    } else {
        print(&status, mode)?;
    }
    Ok(if status.is_clean() { Outcome::Fine } else { Outcome::Found })
}

fn to_json(change: &Change) -> Value {
    let (why, doubt) = (change.standing.why(), change.doubt());
    let last = why.and_then(|why| why.last.as_ref());
    json!({
        "path": change.path,
        "standing": if why.is_some() { "governed" } else { "ungoverned" },
        "producer": last.map(|credit| &credit.producer),
        "proof": last.map(|credit| credit.proof),
        "producers": why.map(|why| &why.provenance.credits),
        "change": change.kind(),
        "place": change.place,
        "expected": doubt.map(|doubt| &doubt.expected),
        "found": change.found,
        "first_seen": doubt.and_then(|doubt| doubt.since).map(output::timestamp),
    })
}

fn print(status: &Status, mode: Mode) -> anyhow::Result<()> {
    let mut out = output::stdout();
    for change in &status.changes {
        let place = if change.place == Place::Index { ", in the index" } else { "" };
        match &change.standing {
            Standing::Governed(why) => {
                let producers =
                    why.provenance.credits.iter().map(output::credit).collect::<Vec<_>>().join(", ");
                writeln!(
                    out,
                    "{GOOD}governed{GOOD:#}    {}  {FAINT}{}{place}: {producers}{FAINT:#}",
                    change.path,
                    change.kind()
                )?;
            }
            Standing::Ungoverned(_) => writeln!(
                out,
                "{BAD}ungoverned{BAD:#}  {}  {FAINT}{}{place}{FAINT:#}",
                change.path,
                change.kind()
            )?,
        }
    }
    match mode {
        Mode::Off => writeln!(out, "The boundary is off (`mode: off`), so nothing is checked.")?,
        _ if !status.is_clean() => {
            writeln!(out, "{}{}", if status.changes.is_empty() { "" } else { "\n" }, status.trouble())?
        }
        _ if status.changes.is_empty() => writeln!(out, "No changes.")?,
        _ => writeln!(out, "\nEvery change is governed.")?,
    }
    if !status.dropped.is_empty() {
        writeln!(out, "{NOTICE}{}{NOTICE:#}", dropped_notice(&status.dropped))?;
    }
    for drift in status.drift.iter().filter(|drift| drift.is_policy() || status.is_clean()) {
        let (what, path) = (drift.what, if drift.is_policy() { " .gateguard.yml" } else { "" });
        writeln!(
            out,
            "{NOTICE}This differs from what is in force: {what}. A person approves it with `gateguard adopt{path}`.{NOTICE:#}"
        )?;
    }
    Ok(())
}

//! `gateguard log`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use gateguard_boundary::report::describe_state;
use gateguard_boundary::{Boundary, Error};
use gateguard_git::RepoPath;
use gateguard_host::{paths, text};
use gateguard_ledger::{self as ledger, Acceptance, Fact, Key, Record, Step};
use serde_json::json;

use crate::output::{self, BAD, FAINT, GOOD, STRONG};
use crate::{Outcome, project};

#[derive(clap::Args)]
pub struct Args {
    /// Only this file or directory
    path: Option<PathBuf>,
    /// Check every record's hash and link instead; exit 1 if the ledger is damaged
    #[arg(long, conflicts_with = "path")]
    verify: bool,
    /// How many records to show, newest first; 0 shows all
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 100)]
    limit: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    if args.verify {
        return verify(args.json);
    }
    let boundary = project::boundary()?;
    let limit = if args.limit == 0 { usize::MAX } else { args.limit };
    let records = records(&boundary, args.path, limit.saturating_add(1))?;
    let shown = &records[..records.len().min(limit)];
    if args.json {
        return output::json(&json!({ "records": shown, "more": records.len() > limit }))
            .map(|()| Outcome::Fine);
    }
    let mut out = output::stdout();
    for record in shown {
        let time = output::timestamp(record.at).to_zoned_datetime(jiff::tz::TimeZone::system());
        writeln!(
            out,
            "{FAINT}{:>5}  {}{FAINT:#}  {}",
            record.seq,
            time.strftime("%Y-%m-%d %H:%M:%S"),
            describe(&record.fact)
        )?;
    }
    match records.len() {
        0 => writeln!(out, "The ledger has nothing about that path.")?,
        count if count > limit => writeln!(out, "Older records follow; `--limit 0` shows all.")?,
        _ => {}
    }
    Ok(Outcome::Fine)
}

fn records(boundary: &Boundary, path: Option<PathBuf>, limit: usize) -> anyhow::Result<Vec<Record>> {
    let mut view = boundary.ledger().view().map_err(Error::from)?;
    let file = paths::real_parent(&paths::resolve(
        &std::env::current_dir()?,
        path.as_ref().unwrap_or(&boundary.repo().root),
    ))?;
    let wanted = boundary.repo().relative(&file).context("that path is outside this repository")?;
    let is_wanted = |record: &ledger::Result<Record>| match record.as_ref().map(|record| &record.fact) {
        Ok(Fact::Sealed { .. }) => false,
        Ok(
            Fact::Step(Step { path, .. })
            | Fact::Sighted { path, .. }
            | Fact::Committed(ledger::Committed { path, .. }),
        ) => path.is_within(&wanted),
        Ok(_) => wanted.is_top(),
        Err(_) => true,
    };
    let found: ledger::Result<_> = if file.is_dir() {
        view.backwards().filter(is_wanted).take(limit).collect()
    } else {
        view.newest_first(Key::Path(&wanted)).and_then(|records| records.take(limit).collect())
    };
    Ok(found.map_err(Error::from)?)
}

fn verify(as_json: bool) -> anyhow::Result<Outcome> {
    let checked =
        project::boundary().and_then(|boundary| Ok(boundary.ledger().verify().map_err(Error::from)?));
    let (records, problem) = match checked {
        Ok(records) => (Some(records), None),
        Err(error) => match error.downcast_ref() {
            Some(
                Error::Unapproved | Error::Ledger(ledger::Error::Damaged { .. } | ledger::Error::Missing(_)),
            ) => (None, Some(error.to_string())),
            _ => return Err(error),
        },
    };
    match (&problem, records) {
        _ if as_json => {
            output::json(&json!({ "whole": problem.is_none(), "records": records, "problem": problem }))?
        }
        (Some(problem), _) => output::complain(problem),
        (None, records) => writeln!(
            output::stdout(),
            "The ledger is whole: {}.",
            text::count(records.unwrap_or(0) as usize, "record")
        )?,
    }
    Ok(if problem.is_some() { Outcome::Found } else { Outcome::Fine })
}

fn describe(fact: &Fact) -> String {
    match fact {
        Fact::Start { format } => format!("the ledger starts, in format {format}"),
        Fact::Approved { .. } => "the policy and git's settings were approved".to_owned(),
        Fact::Step(step) => describe_step(step),
        Fact::Sighted { path, state } => {
            format!("{STRONG}{path}{STRONG:#}  seen as {}, with no step", describe_state(state))
        }
        Fact::Committed(change) => {
            let credits: Vec<_> = change.provenance.credits.iter().map(output::credit).collect();
            let steps = text::list(change.steps.iter().map(u64::to_string), 8);
            let steps = if steps.is_empty() { steps } else { format!("; records {steps}") };
            let credits = if credits.is_empty() { "no producer".to_owned() } else { credits.join(", ") };
            format!(
                "{STRONG}{}{STRONG:#}  in commit {}: {credits}{steps}",
                change.path,
                change.commit.short()
            )
        }
        Fact::Accepted(accepted) => {
            let how = match accepted.how {
                Acceptance::Checked => "accepted",
                Acceptance::Late => "accepted after it landed",
                Acceptance::Adopted => "accepted as a person's",
                Acceptance::Waived => "failed, and let through by `mode: warn`",
            };
            format!("{GOOD}commit {} {how}{GOOD:#}", accepted.commit.short())
        }
        Fact::Trusted { commits, baseline } => {
            let reason = if *baseline { "the baseline" } else { "arrived from a remote" };
            format!("{} trusted: {reason}", text::count(commits.len(), "commit"))
        }
        Fact::Rejected { commit, landed, paths } => {
            let paths = text::list(paths.iter().map(RepoPath::to_string), 8);
            let cause = if paths.is_empty() { "an unaccepted ancestor" } else { &paths };
            format!(
                "{BAD}commit {} {}{BAD:#} for {cause}",
                commit.short(),
                if *landed { "left unaccepted" } else { "rejected" }
            )
        }
        Fact::Adopted { commit } => format!("commit {} adopted by a person", commit.short()),
        Fact::Sealed { through } => format!("commits up to record {through} sealed"),
    }
}

fn describe_step(step: &Step) -> String {
    let (before, after) = (describe_state(&step.before), describe_state(&step.after));
    let mut parts = vec![format!(
        "{STRONG}{}{STRONG:#}  {before} → {after} by {}",
        step.path,
        output::credit(&step.credit)
    )];
    parts.extend(step.sources.iter().map(|(source, _)| format!("from {source}")));
    parts.extend(step.derived.is_some().then(|| "carried over".to_owned()));
    if let Some(call) = &step.call {
        let known = [("gate", &call.decision), ("session", &call.session), ("call", &call.id)];
        parts.extend(
            known
                .into_iter()
                .filter_map(|(name, value)| Some(format!("{name} {}", text::clean(value.as_ref()?, 40)))),
        );
        parts.extend(
            call.searches.iter().map(|search| format!("after searching {:?}", text::clean(search, 80))),
        );
    }
    parts.join(", ")
}

//! `gateguard verify`.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};

use gateguard_host::text;
use gateguard_seal::{Cause, Checked, REFS, Report, Standing, Verifier};
use serde_json::{Value, json};

use crate::Outcome;
use crate::output::{self, BAD, GOOD, NOTICE};

#[derive(clap::Args)]
pub struct Args {
    /// BASE..HEAD; BASE's policy says whom to trust [default: from the remote's default branch to HEAD]
    range: Option<String>,
    /// Check the push that a server's pre-receive hook is told of on stdin
    #[arg(long, conflicts_with = "range")]
    pre_receive: bool,
    /// How to report; `github` adds annotations to the text
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Github,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut verifier = Verifier::open(&std::env::current_dir()?)?;
    let reports = if args.pre_receive {
        let mut input = Vec::new();
        io::stdin().read_to_end(&mut input)?;
        verifier.pre_receive(&text::decode(&input))?
    } else {
        vec![verifier.verify(args.range.as_deref())?]
    };
    let passes = reports.iter().all(Report::passes);
    let printed = match if args.json { Format::Json } else { args.format } {
        Format::Json if args.pre_receive => {
            output::json(&json!({"ok": passes, "refs": reports.iter().map(to_json).collect::<Vec<_>>()}))
        }
        Format::Json => output::json(&to_json(&reports[0])),
        format => reports.iter().try_for_each(|report| Ok(print(report, format == Format::Github)?)),
    };
    // A reader that hangs up must not turn a failure into a pass.
    if passes { printed.map(|()| Outcome::Fine) } else { Ok(Outcome::Found) }
}

fn print(report: &Report, annotate: bool) -> io::Result<()> {
    let mut out = output::stdout();
    let mut finding = |fails: bool, message: String| match (annotate, fails) {
        (true, true) => writeln!(out, "::error title=GateGuard::{}", message.replace('%', "%25")),
        (true, false) => writeln!(out, "::warning title=GateGuard::{}", message.replace('%', "%25")),
        (false, true) => writeln!(out, "{BAD}failed{BAD:#}  {message}"),
        (false, false) => writeln!(out, "{NOTICE}excused{NOTICE:#} {message}"),
    };
    let mut remedies = BTreeSet::new();
    for Checked { commit, author, subject, standing } in &report.commits {
        let name = format!("{commit} \"{}\"", text::clean(subject, 50));
        match standing {
            Standing::Failed(cause) => {
                finding(true, format!("{name}: {cause}"))?;
                remedies.insert(remedy(cause));
            }
            Standing::Excused(cause) => {
                finding(false, format!("{name}: {cause} ({author} is in unsealed_authors)"))?
            }
            Standing::Sealed(_) | Standing::CleanMerge => {}
        }
    }
    let name = report
        .reference
        .clone()
        .unwrap_or_else(|| format!("{}..{}", report.base.short(), report.head.short()));
    if let Some(refusal) = &report.refusal {
        finding(true, format!("{name}: {refusal}"))?;
    }
    let (style, verdict) = if report.passes() { (GOOD, "passes") } else { (BAD, "does not pass") };
    writeln!(out, "gateguard: {name} {style}{verdict}{style:#}: {}.", tally(report))?;
    remedies.iter().try_for_each(|remedy| writeln!(out, "  {remedy}"))
}

fn tally(report: &Report) -> String {
    let counts = ["sealed", "clean-merge", "excused", "failed"].into_iter().filter_map(|word| {
        let count = report.commits.iter().filter(|commit| status(&commit.standing) == word).count();
        (count > 0).then(|| format!("{count} {}", word.replace('-', " ")))
    });
    [text::count(report.commits.len(), "new commit")].into_iter().chain(counts).collect::<Vec<_>>().join(", ")
}

fn remedy(cause: &Cause) -> String {
    match cause {
        Cause::NotFetched => format!("Get the seals first: git fetch origin '{REFS}*:{REFS}*'"),
        Cause::NoSigners | Cause::UnknownSigner(_) => {
            "To enrol a key, add what `gateguard key` prints to `boundary.signers` on the base branch.".into()
        }
        Cause::UnknownPolicy(_) => {
            "Land a change of .gateguard.yml in a commit of its own, before the work that is done under it.".into()
        }
        Cause::Unsealed | Cause::UncleanMerge | Cause::ReplayOfUnsealed => {
            "A signer can vouch for a commit with `gateguard adopt --commit REV`, then push again.".into()
        }
        Cause::Malformed | Cause::Altered | Cause::Moved(_) | Cause::ProofNotAllowed(_) | Cause::Protected(_) => {
            "Make the commit again under the base's policy, or have a signer run `gateguard adopt --commit REV`.".into()
        }
    }
}

fn status(standing: &Standing) -> &'static str {
    match standing {
        Standing::Sealed(_) => "sealed",
        Standing::CleanMerge => "clean-merge",
        Standing::Excused(_) => "excused",
        Standing::Failed(_) => "failed",
    }
}

fn to_json(report: &Report) -> Value {
    let commits = report.commits.iter().map(|Checked { commit, author, subject, standing }| {
        let (signer, cause) = match standing {
            Standing::Sealed(signer) => (Some(signer), None),
            Standing::CleanMerge => (None, None),
            Standing::Excused(cause) | Standing::Failed(cause) => (None, Some(cause)),
        };
        json!({
            "commit": commit, "author": author, "subject": subject, "status": status(standing), "signer": signer,
            "cause": cause.map(Cause::code), "detail": cause.map(Cause::to_string),
        })
    });
    json!({
        "ok": report.passes(), "ref": report.reference, "base": report.base, "head": report.head,
        "commits": commits.collect::<Vec<_>>(), "refusal": report.refusal.as_ref().map(ToString::to_string),
    })
}

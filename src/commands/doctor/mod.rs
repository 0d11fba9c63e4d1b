//! `gateguard doctor`: tries each part of an installation for real, and says how to mend what fails.

mod agents;
mod boundary;
mod isolation;
mod trial_commit;

use std::io::Write;
use std::path::Path;

use gateguard_clients::Site;
use gateguard_config::Settings;
use gateguard_git::Repo;
use gateguard_host::{paths, text};
use serde::Serialize;

use crate::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Worth knowing, and perhaps intended.
    Warning,
    /// Something that was set up doesn't work.
    Fault,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    status: Status,
    detail: String,
    fix: Option<String>,
}

impl Finding {
    fn ok(check: &'static str, detail: impl Into<String>) -> Self {
        Self { check, status: Status::Ok, detail: detail.into(), fix: None }
    }

    fn warning(check: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Status::Warning, fix: Some(fix.into()), ..Self::ok(check, detail) }
    }

    fn fault(check: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Status::Fault, ..Self::warning(check, detail, fix) }
    }
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let repo = Repo::current();
    let root = repo.as_ref().map_or_else(std::env::current_dir, |repo| Ok(repo.root.clone()))?;
    let site = Site::locate(&root);
    let mut findings = settings(&root);
    findings.extend(agents::examine(&site));
    findings.extend(boundary::examine(repo.as_ref(), &site));
    findings.extend(isolation::examine(&site));

    let faults = findings.iter().filter(|finding| finding.status == Status::Fault).count();
    if args.json {
        output::json(&serde_json::json!({"healthy": faults == 0, "findings": findings}))?;
    } else {
        print(&findings, faults)?;
    }
    Ok(if faults == 0 { Outcome::Fine } else { Outcome::Found })
}

fn settings(root: &Path) -> Vec<Finding> {
    const CHECK: &str = "settings";
    let (settings, problems) = Settings::load(root);
    let bad_value = |problem: gateguard_config::Problem| {
        Finding::fault(CHECK, problem.to_string(), "Correct it. Until then the default applies.")
    };
    let mut findings: Vec<_> = problems.into_iter().map(bad_value).collect();
    let parts = [
        ("the gate", settings.enabled),
        ("the file gate", settings.file_gate),
        ("the shell gate", settings.shell_gate),
    ];
    if let Some((part, _)) = parts.into_iter().find(|(_, on)| !on) {
        let fix =
            "See `enabled` in .gateguard.yml, and GATEGUARD_DISABLED, ECC_GATEGUARD and ECC_DISABLED_HOOKS.";
        findings.push(Finding::warning(CHECK, format!("{part} is switched off"), fix));
    }
    if findings.is_empty() {
        findings.push(Finding::ok(CHECK, "valid, and the gate is on"));
    }
    findings
}

/// A path as short as it can be while staying clear.
fn shown(site: &Site, path: &Path) -> String {
    text::clean(&paths::relative(&site.root, path).unwrap_or_else(|| path.display().to_string()), 300)
}

fn print(findings: &[Finding], faults: usize) -> std::io::Result<()> {
    let (mut out, strong) = (output::stdout(), output::STRONG);
    for Finding { check, status, detail, fix } in findings {
        let (word, style) = match status {
            Status::Ok => ("ok", output::GOOD),
            Status::Warning => ("warning", output::NOTICE),
            Status::Fault => ("FAULT", output::BAD),
        };
        writeln!(out, "{style}{word:<8}{style:#}{strong}{check:<10}{strong:#}{detail}")?;
        if let Some(fix) = fix {
            writeln!(out, "{:18}{fix}", "")?;
        }
    }
    match faults {
        0 => writeln!(out, "\nNo faults."),
        _ => writeln!(out, "\n{}.", text::count(faults, "fault")),
    }
}

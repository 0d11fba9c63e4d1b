//! Whether git's hooks really stop a commit, and whether the ledger and the policy are in order.

use gateguard_boundary::{Boundary, Drift, Health};
use gateguard_clients::Site;
use gateguard_config::{FILE_NAME, Mode};
use gateguard_git::Repo;
use gateguard_host::text;

use super::trial_commit::{self, Trial};
use super::{Finding, Status, shown};
use crate::project;

const BOUNDARY: &str = "boundary";
const LEDGER: &str = "ledger";
const POLICY: &str = "policy";
const ENFORCE: &str = "To reject stray writes, set `mode: enforce` and run `gateguard adopt .gateguard.yml`.";

pub fn examine(repo: Option<&Repo>, site: &Site) -> Vec<Finding> {
    let Some(repo) = repo else {
        return vec![Finding::ok(BOUNDARY, "off: this is no git repository")];
    };
    examine_repo(repo, site).unwrap_or_else(|error| vec![broken(error)])
}

fn examine_repo(repo: &Repo, site: &Site) -> gateguard_boundary::Result<Vec<Finding>> {
    let Some(boundary) = Boundary::open(repo, &project::surroundings())? else {
        let detail = "not set up in this clone, so commits aren't checked";
        return Ok(vec![Finding::warning(
            BOUNDARY,
            detail,
            "Unless you want the gate alone, run `gateguard init`.",
        )]);
    };
    let Health { ledger, drift, shims } = boundary.health()?;
    let mut findings = vec![Finding::ok(
        LEDGER,
        format!("{}, and the chain is whole", text::count(ledger? as usize, "record")),
    )];
    if drift.is_empty() {
        findings.push(Finding::ok(POLICY, format!("the one in force is the one in {FILE_NAME}")));
    }
    findings.extend(drift.iter().map(unapproved));
    let missing: Vec<_> =
        shims.iter().filter(|shim| !shim.is_installed).map(|shim| shown(site, &shim.file)).collect();
    findings.push(if !missing.is_empty() {
        let detail = format!("GateGuard is missing from {}", missing.join(", "));
        Finding::fault("git hooks", detail, "Run `gateguard init`; it keeps the hooks that are there.")
    } else if boundary.policy().mode == Mode::Off {
        Finding::warning(BOUNDARY, "the policy says `mode: off`, so commits aren't checked", ENFORCE)
    } else {
        commit(repo)
    });
    Ok(findings)
}

/// The error's own text says how to repair it.
fn broken(error: gateguard_boundary::Error) -> Finding {
    Finding { status: Status::Fault, ..Finding::ok(LEDGER, error.to_string()) }
}

fn unapproved(drift: &Drift) -> Finding {
    let command =
        if drift.is_policy() { format!("gateguard adopt {FILE_NAME}") } else { "gateguard adopt".into() };
    let detail = format!("{} differs from what is in force", drift.what);
    Finding::warning(POLICY, detail, format!("If that is your change, approve it with `{command}`."))
}

fn commit(repo: &Repo) -> Finding {
    const CHECK: &str = "commit";
    match trial_commit::attempt(repo).unwrap_or_else(|error| Trial::Failed(format!("{error:#}"))) {
        Trial::Rejected => Finding::ok(CHECK, "git rejected a trial commit with a stray file"),
        Trial::Reported => {
            Finding::warning(CHECK, "a trial commit with a stray file was reported, and let through", ENFORCE)
        }
        Trial::Unnoticed => Finding::fault(
            CHECK,
            "git let a trial commit with a stray file through",
            "Run `gateguard init` again. Git runs the hook that stops commits from version 2.28 on.",
        ),
        Trial::Failed(cause) => Finding::fault(
            CHECK,
            format!("a trial commit failed before it was judged: {cause}"),
            "Real commits will fail in the same way until that is mended.",
        ),
    }
}

//! `gateguard init`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use gateguard_boundary::repair::Person;
use gateguard_boundary::setup::{self, Installation, Installed, Occasion, Template};
use gateguard_clients::{Client, LOCAL_SETTINGS, Place, Site};
use gateguard_config::FILE_NAME;
use gateguard_git::Repo;
use gateguard_host::{files, text};
use serde::Serialize;

use crate::output::{self, GOOD, NOTICE};
use crate::person::Terminal;
use crate::{Outcome, project};

const MOST_LISTED: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// claude, codex or gemini; may be repeated [default: claude]
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Client>,
    /// Register in the project's shared settings, for everyone who clones it
    #[arg(long, conflicts_with = "user")]
    shared: bool,
    /// Register in your own settings, for all your projects
    #[arg(long)]
    user: bool,
    /// Only the gate: no ledger and no git hooks
    #[arg(long, conflicts_with_all = ["isolate", "rebaseline"])]
    gate_only: bool,
    /// Turn on Claude Code's sandbox, so that its shell can't write the ledger or read the key
    #[arg(long)]
    isolate: bool,
    /// Start a new ledger (a person at a terminal only)
    #[arg(long)]
    rebaseline: bool,
    /// Don't ask before starting a new ledger
    #[arg(long, short, requires = "rebaseline")]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Summary {
    wrote_config: bool,
    /// Each client's name, with the file that registers it.
    agents: Vec<(&'static str, PathBuf)>,
    occasion: Option<Occasion>,
    boundary: Option<Installed>,
    isolated: bool,
}

pub fn run(mut args: Args) -> anyhow::Result<Outcome> {
    if args.agents.is_empty() {
        args.agents.push(Client::Claude);
    }
    ensure!(
        !args.isolate || args.agents.contains(&Client::Claude),
        "--isolate sets up Claude Code's sandbox; add `--agent claude`"
    );
    let repo = Repo::current();
    ensure!(
        repo.is_some() || args.gate_only || args.user,
        "this directory is not in a git repository; run `git init` first, or use `gateguard init --gate-only`"
    );
    if args.rebaseline && !confirms_rebaseline(args.yes)? {
        return Ok(Outcome::Found);
    }
    let summary = install(&args, repo.as_ref())?;
    if args.json {
        output::json(&summary)?;
    } else {
        print(&summary, &args.agents, repo.as_ref())?;
    }
    Ok(Outcome::Fine)
}

fn install(args: &Args, repo: Option<&Repo>) -> anyhow::Result<Summary> {
    let root = repo.map_or_else(std::env::current_dir, |repo| Ok(repo.root.clone()))?;
    let program = std::env::current_exe().context("can't tell where this program is")?;
    let guarded = repo.filter(|_| !args.gate_only);
    let installation = guarded
        .map(|repo| Installation::begin(repo, &project::surroundings(), args.rebaseline))
        .transpose()?;
    let mut summary = Summary {
        occasion: installation.as_ref().map(|installation| installation.occasion),
        ..Summary::default()
    };

    let (site, place) = (
        Site::locate(&root),
        if args.shared {
            Place::Shared
        } else if args.user {
            Place::User
        } else {
            Place::Local
        },
    );
    for client in &args.agents {
        summary.agents.push((client.name(), client.register(place, &site, &program)?.file));
    }
    if args.isolate {
        gateguard_clients::isolate(&site)?;
        summary.isolated = true;
    }
    if let Some(repo) = repo.filter(|_| root.join(LOCAL_SETTINGS).exists()) {
        setup::exclude(repo, LOCAL_SETTINGS)?;
    }
    let config = root.join(FILE_NAME);
    if config.symlink_metadata().is_err() && (repo.is_some() || !args.user) {
        let text = setup::config_text(guarded, template(summary.occasion));
        files::write_with_mode(&config, &mut text.as_bytes(), 0o644)
            .with_context(|| format!("can't write {}", config.display()))?;
        summary.wrote_config = true;
    }
    summary.boundary = installation.map(|installation| installation.finish(&program)).transpose()?;
    Ok(summary)
}

fn confirms_rebaseline(agrees: bool) -> anyhow::Result<bool> {
    let question = "A new ledger trusts every commit that is here now, and forgets who wrote the uncommitted files. Start one?";
    Ok(Terminal::required_for("init --rebaseline", agrees)?.confirm(question))
}

fn template(occasion: Option<Occasion>) -> Template {
    let question = "Do you also edit files by hand and commit from an editor? If so, GateGuard can take whatever changes \
                    between an agent's turns as yours, and check only what is committed. That is weaker than adopting \
                    your changes one by one. Use it?";
    let edits_by_hand =
        || Terminal::required_for("init", false).is_ok_and(|mut person| person.confirm(question));
    if occasion == Some(Occasion::Introduction) && edits_by_hand() {
        Template::HandEdits
    } else {
        Template::Strict
    }
}

fn print(summary: &Summary, agents: &[Client], repo: Option<&Repo>) -> anyhow::Result<()> {
    let mut out = output::stdout();
    let shown = |path: &Path| {
        text::clean(
            &repo.and_then(|repo| path.strip_prefix(&repo.root).ok()).unwrap_or(path).to_string_lossy(),
            500,
        )
    };
    if summary.wrote_config {
        writeln!(out, "Wrote {FILE_NAME}.")?;
    }
    for (client, (_, file)) in agents.iter().zip(&summary.agents) {
        writeln!(out, "The gate is on for {}, in {}.", client.title(), shown(file))?;
    }
    if summary.isolated {
        writeln!(out, "Claude Code's sandbox keeps its shell away from the ledger and the key.")?;
    }
    if let Some(installed) = &summary.boundary {
        writeln!(out, "The boundary is on, through git's hooks in {}.", shown(&installed.hooks_dir))?;
        if !installed.producers.is_empty() {
            writeln!(out, "Registered producers: {}.", text::clean(&installed.producers.join(", "), 1000))?;
        }
        let baseline = match summary.occasion {
            Some(Occasion::Introduction) => "The baseline is every commit, stash and file that is here now.",
            Some(Occasion::Clone) => {
                "This project already has a policy, so only what came with the clone is trusted."
            }
            Some(Occasion::Rebaseline) => {
                "The new ledger trusts the commits. Take uncommitted files as yours with `gateguard adopt`."
            }
            _ => "The ledger was already there, so nothing new is trusted.",
        };
        writeln!(out, "{baseline}")?;
        if !installed.trusted.is_empty() {
            writeln!(
                out,
                "Uncommitted, and ready to commit: {}.",
                text::list(installed.trusted.iter().map(ToString::to_string), MOST_LISTED)
            )?;
        }
    }
    for step in agents.iter().filter_map(Client::trust_step) {
        writeln!(out, "{NOTICE}{step}{NOTICE:#}")?;
    }
    writeln!(
        out,
        "{GOOD}Start a new agent session to use it.{GOOD:#} `gateguard doctor` proves that the hooks fire."
    )?;
    Ok(())
}

//! `gateguard hook`: one event in, one answer out. Whatever goes wrong, the call goes through and the person is told.

use std::io::{self, Write};
use std::panic;
use std::path::Path;

use gateguard_boundary::agent::{Passed, Replayed, Witness};
use gateguard_clients::{Client, Delivery};
use gateguard_config::Settings;
use gateguard_event::{Action, Answer, Call, Event, FileChange, Kind};
use gateguard_gate::{Gate, Guard};
use gateguard_git::Repo;
use gateguard_shell::{Analysis, Context, Dialect};

use crate::{Outcome, project};

pub fn run(client: Client) -> Outcome {
    // Gemini takes a panic's exit code for a denial.
    let answered = panic::catch_unwind(|| -> anyhow::Result<Vec<u8>> {
        let delivery = client.parse(&super::read_input()?)?;
        let answer = answer(client, &delivery);
        answer.warnings.iter().for_each(|warning| drop(writeln!(io::stderr(), "{warning}")));
        Ok(delivery.render(&answer))
    });
    let reply =
        answered.unwrap_or_else(|_| Err(anyhow::anyhow!("it failed on an internal error"))).unwrap_or_else(
            |error| client.render_warning(&format!("GateGuard let this event through unchecked: {error:#}.")),
        );
    io::stdout().lock().write_all(&reply).ok();
    Outcome::Fine
}

fn answer(client: Client, delivery: &Delivery) -> Answer {
    let (event, around) = (&delivery.event, project::surroundings());
    let repo = Repo::containing(&event.cwd);
    let witness = Witness::new(&around, event, repo.as_ref());
    let call = match &event.kind {
        Kind::BeforeCall(call) | Kind::AfterCall(call, _) => Some(call),
        _ => None,
    };
    let shell = call.and_then(analyze);

    let mut answer = Answer::default();
    if let (Kind::BeforeCall(_), Some(shell)) = (&event.kind, &shell) {
        answer = or_warning(witness.screen(shell));
        if answer.is_denial() {
            return answer;
        }
    }

    let root = event.project_dir.as_ref().or(repo.as_ref().map(|repo| &repo.root)).unwrap_or(&event.cwd);
    let (settings, problems) = Settings::load(root);
    let history = || gateguard_clients::history(event.transcript.as_ref()?, call?);
    let guard = BoundaryGuard(&witness);
    let gate = Gate {
        settings: &settings,
        problems: &problems,
        state: &around.state,
        root,
        repo: repo.as_ref(),
        guard: Some(&guard),
        history: &history,
    };
    let ruling = gate.handle(event, shell.as_ref());
    answer.merge(ruling.answer);

    let recorded = match &event.kind {
        Kind::BeforeCall(_) if answer.is_denial() => return answer,
        Kind::BeforeCall(call) => witness.before_call(
            call,
            shell.as_ref(),
            Passed { decision: ruling.decision, searches: ruling.searches },
        ),
        Kind::AfterCall(call, outcome) => {
            let replay = |change: &FileChange, before: Option<&[u8]>, on_disk: Option<&[u8]>| {
                delivery
                    .replay(change, before, on_disk)
                    .map(|replayed| Replayed { before: replayed.before, after: replayed.after })
            };
            witness.after_call(call, *outcome, shell.as_ref(), &replay)
        }
        _ => {
            note_call(client, event, &around.state);
            witness.between_calls()
        }
    };
    answer.merge(or_warning(recorded));
    answer
}

fn analyze(call: &Call) -> Option<Analysis> {
    let Action::Shell(shell) = &call.action else { return None };
    let (dialect, home) =
        (if shell.powershell { Dialect::PowerShell } else { Dialect::Bash }, std::env::home_dir());
    Some(gateguard_shell::analyze(
        &shell.command,
        &Context { dialect, cwd: &shell.cwd, home: home.as_deref() },
    ))
}

/// Lets `doctor` say when this client last called.
fn note_call(client: Client, event: &Event, state: &gateguard_host::StateDir) {
    if matches!(event.kind, Kind::SessionStart | Kind::Prompt | Kind::TurnEnd { .. }) {
        client.note_call(state).ok();
    }
}

fn or_warning(result: gateguard_boundary::Result<Answer>) -> Answer {
    let warning = |error| {
        format!("GateGuard isn't recording this session's writes, so they can't be committed: {error}")
    };
    result.unwrap_or_else(|error| Answer { warnings: vec![warning(error)], ..Answer::default() })
}

struct BoundaryGuard<'a>(&'a Witness<'a>);

impl Guard for BoundaryGuard<'_> {
    fn is_reserved(&self, path: &Path) -> bool {
        self.0.is_reserved(path)
    }

    fn is_protected(&self, path: &Path) -> bool {
        self.0.is_protected(path)
    }
}

//! Destructive commands: denied each time, passed once, and saved before they run.

use std::path::PathBuf;
use std::{env, io};

use gateguard_config::Settings;
use gateguard_event::{Action, Call, Event};
use gateguard_host::{paths, text};
use gateguard_shell::{Analysis, Destruction, Family, Loss, Operand};
use gateguard_snapshot::{Assessment, measure, with_earlier_steps};

use crate::hearing::Hearing;
use crate::judgement::{Judgement, Saving};
use crate::phrases::Phrases;
use crate::session::{Subject, hash};
use crate::{Decision, Gate, listen};

/// A destructive command, measured.
pub struct Danger {
    /// What it does, in a phrase for each part.
    pub summary: String,
    pub assessment: Assessment,
    key: u64,
}

/// What becomes of a destructive command this time.
pub enum Standing {
    /// Denied, with the questions.
    Questioned,
    /// Denied: nothing can be saved, and the client can't put the command to the person.
    AwaitsThePerson,
    /// Denied: the promised snapshot failed.
    Unsaved,
    /// Put to the person.
    Asked,
    /// Passes unasked, having been measured to lose nothing.
    Harmless,
    Passes(&'static str, Saving),
}

/// How far a command has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unseen,
    /// Denied, with the promise of a snapshot.
    Promised,
    /// Denied, with no such promise.
    Warned,
    /// Denied again, to wait for the person.
    Referred,
    /// Passed under the very id that was denied. Without batches that is a retry, but it is also what a second
    /// registration looks like, and then the real retry is still to come.
    Echoed,
    Passed,
}

const STAGES: [Stage; 6] =
    [Stage::Unseen, Stage::Promised, Stage::Warned, Stage::Referred, Stage::Echoed, Stage::Passed];

impl Danger {
    /// What the call has `overwritten` besides joins the loss, so that one `undo` brings back everything.
    pub fn of(
        gate: &Gate,
        event: &Event,
        call: &Call,
        shell: Option<&Analysis>,
        overwritten: &[PathBuf],
    ) -> Option<Self> {
        let (Action::Shell(command), Some(analysis), true) = (&call.action, shell, gate.settings.shell_gate)
        else {
            return None;
        };
        let listed;
        let (named, mut all) = if analysis.destructions.is_empty() {
            listed = [listed_by_the_project(gate.settings, &command.command, analysis)?];
            (&listed[..], listed.to_vec())
        } else {
            (&analysis.destructions[..], with_earlier_steps(analysis))
        };
        if gate.settings.back_up_overwrites && !overwritten.is_empty() {
            // `>` and `cp` write through a symlink, where `rm` takes the link.
            let files = overwritten
                .iter()
                .flat_map(|path| [Some(path.clone()), paths::real(path).ok().filter(|real| real.is_file())]);
            let loss = Loss::Paths { targets: files.flatten().map(Operand::Path).collect(), partly: false };
            all.push(Destruction { family: Family::Files, loss, ..named[0].clone() });
        }
        let assessment = measure(&all, gate.repo, gate.root, env::home_dir().as_deref(), gate.state);
        let mut summaries: Vec<_> = named.iter().map(|part| text::clean(&part.summary, 100)).collect();
        summaries.dedup();
        // A script may change between a denial and its retry.
        let parts: Vec<_> = named.iter().map(|part| &part.command).collect();
        let key = hash((listen::agent(event), command.command.trim(), &command.cwd, parts));
        Some(Self { summary: text::list(summaries, 2), assessment, key })
    }

    /// The denial of a wipe, which depends on no state.
    pub fn refusal(&self) -> Option<Judgement> {
        let text = format!(
            "GateGuard: this command would wipe {}. No retry will pass: if that is really wanted, the user must run it.",
            self.assessment.wipe?
        );
        Some(Judgement::denial(Decision::DestructiveDeny, "wipe", text))
    }

    pub fn examine(&self, hearing: &mut Hearing) -> io::Result<Standing> {
        let settings = hearing.gate.settings;
        let at_best = if settings.snapshots { Saving::WhatCanBe } else { Saving::Nothing };
        if !settings.gate_destructive {
            return Ok(Standing::Passes("off", at_best));
        }
        if settings.harmless_passes && self.assessment.loses_nothing() {
            return Ok(Standing::Harmless);
        }
        let (stage, same_id, same_turn) = self.recall(hearing)?;
        let is_insured = settings.snapshots && self.assessment.uninsured.is_none();
        let asks = settings.ask_when_uninsured;
        Ok(match stage {
            Stage::Unseen => Standing::Questioned,
            Stage::Echoed if same_id => Standing::Questioned,
            Stage::Passed if !same_id => Standing::Questioned,
            Stage::Passed => Standing::Passes("retry", Saving::Nothing),
            Stage::Promised | Stage::Echoed if is_insured => Standing::Passes("retry", Saving::Promised),
            Stage::Promised if settings.snapshots => Standing::Questioned,
            _ if !asks => Standing::Passes("retry", at_best),
            _ if hearing.event.client.can_ask => Standing::Asked,
            Stage::Referred if hearing.session.state.turn == 0 => Standing::Passes("retry", at_best),
            _ if same_turn => Standing::AwaitsThePerson,
            _ => Standing::Passes("retry", at_best),
        })
    }

    /// The stage, and whether it was reached under this call's id (where batches don't settle that) and in this turn.
    fn recall(&self, hearing: &mut Hearing) -> io::Result<(Stage, bool, bool)> {
        let [stage, id, turn] = hearing.session.marks.get(Subject::Command(self.key))?;
        let stage = STAGES.get(stage as usize).copied().unwrap_or(Stage::Unseen);
        Ok((stage, hearing.batch.is_none() && hearing.id == Some(id), turn == hearing.session.state.turn))
    }

    /// A pass is used up only if the call as a whole was not `denied`.
    pub fn remember(&self, hearing: &mut Hearing, standing: &Standing, denied: bool) -> io::Result<()> {
        let (stage, same_id, _) = self.recall(hearing)?;
        let next = match standing {
            Standing::Questioned if self.is_promised(hearing.gate.settings) => Stage::Promised,
            Standing::Questioned | Standing::Unsaved => Stage::Warned,
            Standing::AwaitsThePerson => Stage::Referred,
            _ if denied => return Ok(()),
            _ if same_id && stage != Stage::Passed => Stage::Echoed,
            _ => Stage::Passed,
        };
        let mark = [next as u64, hearing.id.unwrap_or(0), hearing.session.state.turn];
        hearing.session.marks.set(Subject::Command(self.key), mark)
    }

    fn is_promised(&self, settings: &Settings) -> bool {
        settings.snapshots && self.assessment.uninsured.is_none()
    }

    /// What the denial says about a way back.
    pub fn insurance(&self, settings: &Settings) -> Option<String> {
        match &self.assessment.uninsured {
            Some(why) => Some(format!(
                "No snapshot is possible: {why}. Ask the user, and get their word before you retry."
            )),
            None if settings.snapshots && self.assessment.has_local_loss() => {
                Some("A snapshot is taken before the retry runs; `gateguard undo` restores it.".into())
            }
            None => None,
        }
    }
}

/// Nothing is known of what such a command takes, so no snapshot is promised.
fn listed_by_the_project(settings: &Settings, command: &str, analysis: &Analysis) -> Option<Destruction> {
    let phrases = Phrases::new(&settings.destructive_phrases, settings.destructive_pattern.as_deref());
    phrases.occur_in(command, analysis).then(|| Destruction {
        family: Family::Infrastructure,
        summary: "is on this project's list of destructive commands".into(),
        command: command.to_owned(),
        loss: Loss::External,
    })
}

//! The snapshot of what a passing call will take.
//!
//! It is made under the session's lock, before the pass is remembered. Otherwise a second delivery of the call could
//! repeat the pass of a hook that was killed while saving.

use gateguard_snapshot::{Error, Store};

use crate::hearing::Case;
use crate::judgement::{Judgement, Saving};
use crate::target::Target;

impl Case<'_> {
    /// Fails only if a snapshot was promised. Any other failure is a warning.
    pub fn after_saving(&self, mut judgement: Judgement) -> Result<Judgement, Error> {
        let (gate, overwritten) = (self.gate, &self.declared.overwritten);
        let store = || Store::new(gate.state, gate.root);
        let saved = match (self.danger, judgement.saving) {
            _ if judgement.decision.is_denial() => return Ok(judgement),
            (Some(danger), Saving::Promised) => Ok(store().save(&danger.assessment, &self.label())?),
            (Some(danger), Saving::WhatCanBe) => store().save(&danger.assessment, &self.label()),
            _ if gate.settings.back_up_overwrites && !overwritten.is_empty() => {
                store().save_overwritten(overwritten, &self.label())
            }
            _ => return Ok(judgement),
        };
        let warning = |error| format!("GateGuard could not save what this call replaces: {error}");
        judgement.answer.warnings.extend(saved.err().map(warning));
        Ok(judgement)
    }

    fn label(&self) -> String {
        let by_tool = || {
            let first = self.declared.targets.first().map(Target::shown).unwrap_or_default();
            format!("{} {first}", self.call.tool)
        };
        self.command().map_or_else(by_tool, str::to_owned)
    }
}

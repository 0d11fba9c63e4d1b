//! The metrics and the sessions' counters, added up.

use std::collections::BTreeMap;
use std::io;

use gateguard_host::{StateDir, text};
use serde::Serialize;

use crate::metrics::{self, Line};
use crate::{Counters, Decision, session};

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub totals: Tally,
    /// In the order they began.
    pub sessions: Vec<SessionTally>,
    pub skipped_lines: usize,
    /// Every decision, oldest first.
    #[serde(skip)]
    pub lines: Vec<Line>,
}

#[derive(Debug, Default, Serialize)]
pub struct SessionTally {
    pub session: String,
    /// `None` for a session that ran with metrics off.
    pub started: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

pub type Counts = BTreeMap<String, u64>;

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub calls: u64,
    pub denials: u64,
    #[serde(flatten)]
    pub counters: Counters,
    pub decisions: BTreeMap<Decision, u64>,
    pub denials_by_class: Counts,
    pub denials_by_reason: Counts,
    /// First touches that a search nearly covered, by why it didn't.
    pub near_misses: Counts,
    /// Of the first-touch denials in the metrics, from 0 to 1.
    pub near_miss_share: f64,
    pub questions: Counts,
}

impl Summary {
    pub fn read(state: &StateDir) -> io::Result<Self> {
        let (lines, skipped_lines) = metrics::read(state.path())?;
        let mut summary = Self { skipped_lines, ..Self::default() };
        let mut places = BTreeMap::new();
        for line in &lines {
            summary.totals.add(line);
            let session = summary.session(&mut places, &line.session);
            session.started.get_or_insert_with(|| clean(&line.ts));
            session.tally.add(line);
        }
        for state in session::all(state).filter(|state| state.counters != Counters::default()) {
            if !places.contains_key(&state.session) {
                summary.totals.counters.add(&state.counters);
                summary.session(&mut places, &state.session).tally.counters = state.counters;
            }
        }
        Ok(Self { lines, ..summary })
    }

    fn session(&mut self, places: &mut BTreeMap<String, usize>, name: &str) -> &mut SessionTally {
        let place = *places.entry(name.to_owned()).or_insert(self.sessions.len());
        if place == self.sessions.len() {
            self.sessions.push(SessionTally { session: clean(name), ..SessionTally::default() });
        }
        &mut self.sessions[place]
    }
}

impl Tally {
    fn add(&mut self, line: &Line) {
        let count = |counts: &mut Counts, name: &str| *counts.entry(clean(name)).or_default() += 1;
        let reason = line.reason.as_deref().unwrap_or("unknown");
        self.calls += 1;
        self.counters.count(line.decision, metrics::is_first_touch(reason));
        *self.decisions.entry(line.decision).or_default() += 1;
        line.questions.iter().flatten().for_each(|question| count(&mut self.questions, question));
        if !line.decision.is_denial() {
            return;
        }
        self.denials += 1;
        count(&mut self.denials_by_class, line.class.map_or("shell", |class| class.name()));
        count(&mut self.denials_by_reason, reason);
        if let Some(miss) =
            reason.strip_prefix(metrics::NEAR_MISS).filter(|_| line.decision == Decision::Deny)
        {
            count(&mut self.near_misses, miss);
        }
        self.near_miss_share =
            self.near_misses.values().sum::<u64>() as f64 / self.counters.fact_force_denials.max(1) as f64;
    }
}

/// The files are anyone's to edit.
fn clean(word: &str) -> String {
    text::clean(word, 60)
}

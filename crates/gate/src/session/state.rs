//! What every event reads and writes: counters, the turn, and each agent's open batch. It fits one page.

use serde::{Deserialize, Serialize};

use crate::Decision;

const MAX_LANES: usize = 12;
const MAX_DELIVERIES: usize = 20;
const MAX_DEFERRED: usize = 8;
/// The silence that ends a batch, until the client has shown that it announces the end.
const QUIET_MS: u64 = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// What the metrics call this session.
    pub session: String,
    #[serde(flatten)]
    pub counters: Counters,
    /// Turns announced by events; 0 if there were none.
    pub turn: u64,
    /// The session has sent something besides calls about to run.
    pub sends_events: bool,
    pub sends_batch_ends: bool,
    pub routine_asked: bool,
    /// Searches and reads so far.
    pub looks: u64,
    /// Edits of code since a test last ran.
    pub untested_edits: u64,
    pub reminded_to_test: bool,
    /// Calls whose notes wait until they have run.
    deferred: Vec<u64>,
    batches: u64,
    /// Least recently heard first.
    lanes: Vec<Lane>,
    deliveries: Vec<Delivery>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub fact_force_denials: u64,
    pub fact_force_credited: u64,
    pub sibling_allows: u64,
    pub trivial_allows: u64,
    pub cap_allows: u64,
    pub routine_readonly_passes: u64,
}

/// One agent's open batch.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Lane {
    agent: u64,
    batch: u64,
    heard: u64,
}

/// A call of an open batch that has been answered. Its names are short to keep the state small.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub batch: u64,
    pub id: Option<u64>,
    #[serde(rename = "call")]
    pub fingerprint: u64,
    #[serde(rename = "got")]
    pub decision: Decision,
    /// The journal has what it was told.
    pub told: bool,
}

impl State {
    pub fn new(session: String) -> Self {
        Self { session, ..Self::default() }
    }

    /// The agent's open batch, which starts now if there is none.
    pub fn batch(&mut self, agent: u64, now: u64) -> u64 {
        let lane = self.lanes.iter().find(|lane| lane.agent == agent);
        let open = lane.filter(|lane| self.sends_batch_ends || now.saturating_sub(lane.heard) <= QUIET_MS);
        if let Some(batch) = open.map(|lane| lane.batch) {
            self.heard(agent, now);
            return batch;
        }
        self.end_batch(agent);
        self.batches += 1;
        push_bounded(&mut self.lanes, Lane { agent, batch: self.batches, heard: now }, MAX_LANES);
        self.batches
    }

    pub fn heard(&mut self, agent: u64, now: u64) {
        if let Some(at) = self.lanes.iter().position(|lane| lane.agent == agent) {
            let lane = self.lanes.remove(at);
            self.lanes.push(Lane { heard: now, ..lane });
        }
    }

    pub fn end_batch(&mut self, agent: u64) {
        self.lanes.retain(|lane| lane.agent != agent);
        self.deliveries.retain(|call| self.lanes.iter().any(|lane| lane.batch == call.batch));
    }

    pub fn delivered(&mut self, delivery: Delivery) {
        // A denied call must stay known for as long as possible: its return is what ends the batch.
        if self.deliveries.len() == MAX_DELIVERIES {
            let passed = self.deliveries.iter().position(|call| !call.decision.is_denial());
            self.deliveries.remove(passed.unwrap_or(0));
        }
        self.deliveries.push(delivery);
    }

    /// The calls of this batch that asked for the same thing.
    pub fn repeats(&self, batch: u64, fingerprint: u64) -> impl Iterator<Item = &Delivery> {
        self.deliveries.iter().filter(move |call| call.batch == batch && call.fingerprint == fingerprint)
    }

    pub fn defer(&mut self, call: u64) {
        push_bounded(&mut self.deferred, call, MAX_DEFERRED);
    }

    pub fn take_deferred(&mut self, call: u64) -> bool {
        self.deferred.extract_if(.., |waiting| *waiting == call).count() > 0
    }
}

impl Counters {
    /// `first_touch`: a denial was of the kind that the cap counts.
    pub fn count(&mut self, decision: Decision, first_touch: bool) {
        let counter = match decision {
            Decision::Deny if first_touch => &mut self.fact_force_denials,
            Decision::Credit => &mut self.fact_force_credited,
            Decision::Sibling => &mut self.sibling_allows,
            Decision::Trivial => &mut self.trivial_allows,
            Decision::Cap => &mut self.cap_allows,
            Decision::RoutineReadonly => &mut self.routine_readonly_passes,
            _ => return,
        };
        *counter += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.fact_force_denials += other.fact_force_denials;
        self.fact_force_credited += other.fact_force_credited;
        self.sibling_allows += other.sibling_allows;
        self.trivial_allows += other.trivial_allows;
        self.cap_allows += other.cap_allows;
        self.routine_readonly_passes += other.routine_readonly_passes;
    }
}

fn push_bounded<T>(items: &mut Vec<T>, item: T, most: usize) {
    if items.len() >= most {
        items.remove(0);
    }
    items.push(item);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fullest_state_fits_one_page() {
        let mut state = State { batches: 1 << 32, looks: 1 << 32, ..State::new("0123456789ab".into()) };
        for n in 0..100 {
            let (large, decision) = (u64::MAX - n, Decision::DestructiveDeny);
            let batch = state.batch(large, 1 << 44);
            state.delivered(Delivery { batch, id: Some(large), fingerprint: large, decision, told: false });
            state.delivered(Delivery { batch, id: Some(large), fingerprint: large, decision, told: false });
            state.delivered(Delivery { batch, id: Some(large), fingerprint: large, decision, told: false });
            state.defer(large);
        }
        let room_for_counters = 6 * 10;
        assert!(serde_json::to_vec(&state).unwrap().len() + room_for_counters <= crate::session::PAGE);
    }

    #[test]
    fn silence_ends_a_batch_only_until_the_client_announces_ends() {
        let mut state = State::default();
        assert_eq!([0, 900, 1800, 2801].map(|now| state.batch(1, now)), [1, 1, 1, 2]);
        state.sends_batch_ends = true;
        assert_eq!((state.batch(2, 3000), state.batch(1, 60_000)), (3, 2));
        state.end_batch(2);
        assert_eq!(state.batch(1, 60_001), 2);
    }
}

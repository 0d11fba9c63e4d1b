//! The governed states of one path: what its steps lead to from the states that are given.

use std::collections::{HashMap, HashSet};

use gateguard_git::RepoPath;
use gateguard_ledger::{Credit, Proof, Provenance, State, Step};

/// Why a state is governed.
#[derive(Clone, Debug, Default)]
pub struct Why {
    pub provenance: Provenance,
    /// Who made the last change; `None` for the parent's own state.
    pub last: Option<Credit>,
    /// Record numbers, oldest first.
    pub steps: Vec<u64>,
    /// The record number up to which a commit of this state uses up the path's steps.
    pub spent: u64,
    /// It rests on git's passing state or on another path, so it must be written down to stay provable.
    pub is_fleeting: bool,
    /// The governed state of which this is only some hunks.
    pub part_of: Option<State>,
}

impl Why {
    pub fn from(provenance: Provenance) -> Self {
        Self { last: provenance.credits.last().cloned(), provenance, is_fleeting: true, ..Self::default() }
    }

    fn absorb(&mut self, later: &Self) {
        self.provenance.credits.extend(later.provenance.credits.iter().cloned());
        self.provenance.unsealed |= later.provenance.unsealed;
        self.last = later.last.clone().or(self.last.take());
        self.steps.extend(&later.steps);
        self.spent = self.spent.max(later.spent);
        self.is_fleeting |= later.is_fleeting;
        if later.last.is_some() || later.part_of.is_some() {
            self.part_of = later.part_of.clone();
        }
    }
}

/// A state that no step leads to, and that some other producer may explain.
#[derive(Clone, Copy)]
pub struct Gap<'a> {
    pub path: &'a RepoPath,
    pub found: &'a State,
    /// As a commit would hold it.
    pub stored: &'a State,
}

/// One way to a state: the link before it, and what this link adds.
struct Link {
    state: State,
    previous: Option<usize>,
    adds: Why,
}

pub struct Chain {
    links: Vec<Link>,
    /// The best link for each governed state.
    governed: HashMap<State, usize>,
    /// Steps not yet reached, oldest first, each with what it would add.
    waiting: Vec<(Step, Why)>,
}

impl Chain {
    pub fn new(parent: State) -> Self {
        let mut chain = Self { links: Vec::new(), governed: HashMap::new(), waiting: Vec::new() };
        chain.link(parent, None, Why::default());
        chain
    }

    /// Adds a step that will count once its `before` is governed. `sources` is what it copied from.
    pub fn offer(&mut self, seq: u64, step: Step, sources: &[Why]) {
        let mut adds = Why { is_fleeting: !step.sources.is_empty(), ..Why::default() };
        for source in sources {
            adds.absorb(&Why { provenance: source.provenance.clone(), ..Why::default() });
        }
        let own = Provenance { credits: [step.credit.clone()].into(), unsealed: false };
        // These are written when a check runs, so their place in the ledger says nothing about the file's past.
        let is_afterthought = step.derived.is_some() || step.credit.proof == Proof::Replayed;
        adds.absorb(&Why {
            provenance: step.derived.clone().unwrap_or(own),
            last: Some(step.credit.clone()),
            steps: vec![seq],
            spent: if is_afterthought { 0 } else { seq },
            ..Why::default()
        });
        self.waiting.push((step, adds));
    }

    /// Makes `state` governed, on top of the governed state `from` if it owes anything to one.
    pub fn grant(&mut self, state: State, from: Option<&State>, adds: Why) {
        let previous = from.and_then(|from| self.governed.get(from).copied());
        self.link(state, previous, adds);
        self.follow();
    }

    /// Takes every step that can be reached.
    pub fn follow(&mut self) {
        loop {
            let waiting = std::mem::take(&mut self.waiting);
            let count = waiting.len();
            for (step, adds) in waiting {
                match self.governed.get(&step.before).copied() {
                    _ if step.whole => self.link(step.after, None, adds),
                    Some(previous) => self.link(step.after, Some(previous), adds),
                    None => self.waiting.push((step, adds)),
                }
            }
            if self.waiting.len() == count {
                return;
            }
        }
    }

    /// Of two ways to a state the later is kept, except that the parent's state needs no explaining.
    fn link(&mut self, state: State, previous: Option<usize>, adds: Why) {
        let is_better = |&known: &usize| known != 0 && adds.spent > self.links[known].adds.spent;
        if self.governed.get(&state).is_none_or(is_better) {
            self.governed.insert(state.clone(), self.links.len());
            self.links.push(Link { state, previous, adds });
        }
    }

    pub fn has(&self, state: &State) -> bool {
        self.governed.contains_key(state)
    }

    pub fn why(&self, state: &State) -> Option<Why> {
        let backwards =
            std::iter::successors(Some(*self.governed.get(state)?), |&link| self.links[link].previous);
        let mut why = Why::default();
        for link in backwards.collect::<Vec<_>>().into_iter().rev() {
            why.absorb(&self.links[link].adds);
        }
        Some(why)
    }

    /// At most `count` governed states, the last to be reached first, and then the parent's.
    pub fn newest(&self, count: usize) -> Vec<State> {
        let current =
            (1..self.links.len()).rev().filter(|link| self.governed[&self.links[*link].state] == *link);
        current.take(count).chain([0]).map(|link| self.links[link].state.clone()).collect()
    }

    /// The ungoverned states from which waiting steps lead to `target`, oldest first.
    pub fn gaps_before(&self, target: &State) -> Vec<State> {
        let mut needed: HashSet<&State> = [target].into();
        let mut gaps: Vec<State> = Vec::new();
        for (step, _) in self.waiting.iter().rev() {
            if needed.contains(&step.after) && !self.has(&step.after) {
                gaps.retain(|gap| *gap != step.after);
                needed.insert(&step.before);
                gaps.push(step.before.clone());
            }
        }
        gaps.reverse();
        gaps
    }

    /// The states that waiting steps start from, oldest first.
    pub fn starts(&self) -> Vec<State> {
        let mut reached = HashSet::new();
        let starts = self.waiting.iter().filter_map(|(step, _)| {
            let is_start = !reached.contains(&step.before);
            reached.insert(&step.after);
            is_start.then(|| step.before.clone())
        });
        starts.collect()
    }
}

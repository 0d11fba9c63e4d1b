//! The standing of one state of one path: the cheap proofs first, then each costlier one for the gaps that remain.

use gateguard_git::RepoPath;
use gateguard_ledger::State;

pub use super::chain::Why;
use super::chain::{Chain, Gap};
use super::steps::{History, Reach};
use super::{Frame, Judge};
use crate::Result;

/// Enough steps for nearly every file between two commits.
const RECENT_STEPS: usize = 64;
/// After this many unexplained gaps in a row, only as many of the newest are tried. Something that rewrites a file
/// after each edit would otherwise make every edit slower than the last.
const MAX_MISSES: usize = 8;

/// Whether a state's id is that of bytes on disk, or of what `git add` made of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Raw,
    Stored,
}

#[derive(Clone, Debug)]
pub enum Standing {
    Governed(Why),
    Ungoverned(Doubt),
}

#[derive(Clone, Debug)]
pub struct Doubt {
    /// The last governed state.
    pub expected: State,
    /// The ungoverned states that recorded steps were made on top of, oldest first.
    pub gaps: Vec<State>,
    /// When a hook first saw the trouble.
    pub since: Option<u64>,
    pub is_protected: bool,
    /// A formatter that was not run, and the ungoverned input that kept it from running.
    pub idle_formatter: Option<(String, RepoPath)>,
}

impl Standing {
    pub fn why(&self) -> Option<&Why> {
        if let Self::Governed(why) = self { Some(why) } else { None }
    }

    pub fn doubt(&self) -> Option<&Doubt> {
        if let Self::Ungoverned(doubt) = self { Some(doubt) } else { None }
    }
}

impl Judge<'_> {
    pub fn standing(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        state: &State,
        form: Form,
    ) -> Result<Standing> {
        let recent = self.history(frame, path, Reach::Newest(RECENT_STEPS))?;
        let spent = recent.spent;
        let governed = |why: Why| Standing::Governed(Why { spent: why.spent.max(spent), ..why });
        let mut chain = self.chain(frame, path, recent)?;
        if chain.has(state) || self.bridge_cheaply(frame, path, &mut chain, state, form)? {
            return Ok(governed(chain.why(state).unwrap_or_default()));
        }

        let mut history = self.history(frame, path, Reach::Unspent)?;
        let seen = std::mem::take(&mut history.seen);
        let mut chain = self.chain(frame, path, history)?;
        let in_progress = self.grant_merge_in_progress(frame, path, &mut chain)?;
        self.bridge_gaps(frame, path, &mut chain, state, form)?;
        if let Some(why) = chain.why(state) {
            return Ok(governed(why));
        }

        let gaps = chain.gaps_before(state);
        let last_governed = seen.iter().map(|(state, _)| state).find(|state| chain.has(state)).cloned();
        let trouble = seen.iter().filter(|(seen, _)| seen == state || gaps.contains(seen));
        Ok(Standing::Ungoverned(Doubt {
            expected: last_governed.or(in_progress).map_or_else(|| self.parent_state(frame, path), Ok)?,
            since: trouble.map(|(_, at)| *at).min(),
            is_protected: self.boundary.is_protected(path),
            idle_formatter: self.idle_formatter(frame, path),
            gaps,
        }))
    }

    pub fn why(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        state: &State,
        form: Form,
    ) -> Result<Option<Why>> {
        let question = (path.clone(), state.clone());
        if !frame.asking.insert(question.clone()) {
            return Ok(None);
        }
        let standing = self.standing(frame, path, state, form);
        frame.asking.remove(&question);
        Ok(standing?.why().cloned())
    }

    fn chain(&mut self, frame: &mut Frame, path: &RepoPath, history: History) -> Result<Chain> {
        let mut chain = Chain::new(self.parent_state(frame, path)?);
        'steps: for (seq, step) in history.steps {
            let mut sources = Vec::new();
            for (source, state) in &step.sources {
                match self.why(frame, source, state, Form::Raw)? {
                    Some(why) => sources.push(why),
                    None if self.was_committed_since(source, state, seq)? => {}
                    None => continue 'steps,
                }
            }
            chain.offer(seq, step, &sources);
        }
        chain.follow();
        Ok(chain)
    }

    /// What explains nearly everything that the steps alone don't: a merge or pick under way, and line endings.
    fn bridge_cheaply(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        chain: &mut Chain,
        target: &State,
        form: Form,
    ) -> Result<bool> {
        if form == Form::Stored
            && self.bridge_by_named_source(frame, chain, Gap { path, found: target, stored: target })?
        {
            return Ok(true);
        }
        for (gap, form) in with_gaps(chain, target, form) {
            if !chain.has(&gap) && !self.bridge_by_conversion(frame, path, chain, &gap, form)? {
                break;
            }
        }
        Ok(chain.has(target))
    }

    fn bridge_gaps(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        chain: &mut Chain,
        target: &State,
        form: Form,
    ) -> Result<()> {
        // A stored target names the end of its chain differently, so the loose starts must come first.
        let is_renamed = form == Form::Stored && self.may_convert(frame, path)?;
        if !is_renamed {
            self.bridge_each(frame, path, chain, target, with_gaps(chain, target, form))?;
        }
        // The target, or what `restore` puts back, may lie one more bridge beyond steps that don't lead to it.
        let starts = chain.starts().into_iter().map(|start| (start, Form::Raw)).collect();
        if self.bridge_each(frame, path, chain, target, starts)? || is_renamed {
            self.bridge_each(frame, path, chain, target, with_gaps(chain, target, form))?;
        }
        Ok(())
    }

    /// Tries the gaps, oldest first, until `target` is governed, and says whether any was bridged.
    fn bridge_each(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        chain: &mut Chain,
        target: &State,
        gaps: Vec<(State, Form)>,
    ) -> Result<bool> {
        let (mut misses, mut has_bridged) = (0, false);
        for (left, (gap, form)) in (0..gaps.len()).rev().zip(gaps) {
            if chain.has(target) || chain.has(&gap) || (misses >= MAX_MISSES && left >= MAX_MISSES) {
                continue;
            }
            let is_bridged = self.bridge(frame, path, chain, &gap, form)?;
            misses = if is_bridged { 0 } else { misses + 1 };
            has_bridged |= is_bridged;
        }
        Ok(has_bridged)
    }

    /// Makes `gap` governed if any producer that leaves no step of its own explains it.
    fn bridge(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        chain: &mut Chain,
        gap: &State,
        form: Form,
    ) -> Result<bool> {
        if self.bridge_by_conversion(frame, path, chain, gap, form)? {
            return Ok(true);
        }
        let gap = Gap { path, found: gap, stored: &self.stored(frame, path, gap, form)? };
        Ok(self.bridge_by_named_source(frame, chain, gap)?
            || self.bridge_by_hunks(frame, chain, gap)?
            || self.bridge_by_formatter(frame, chain, gap)?
            || self.bridge_by_inferred_source(frame, chain, gap)?
            || self.bridge_by_carrying(frame, chain, gap)?)
    }
}

fn with_gaps(chain: &Chain, target: &State, form: Form) -> Vec<(State, Form)> {
    chain
        .gaps_before(target)
        .into_iter()
        .map(|gap| (gap, Form::Raw))
        .chain([(target.clone(), form)])
        .collect()
}

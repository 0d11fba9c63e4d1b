//! Formatters as producers: proved by running them again on governed content.

use gateguard_config::{Formatter, Producer};
use gateguard_git::{Entry, RepoPath};
use gateguard_ledger::{Proof, Provenance, State, Step};

use super::chain::{Chain, Gap, Why};
use super::{Form, Frame, Judge, get_or_make};
use crate::disk::matches_any;
use crate::producers::Mirror;
use crate::{Result, credit};

/// How many of a path's newest governed states are tried, besides the parent's.
const MAX_STARTS: usize = 3;
/// How many runs are spent on finding an order of formatters for one start.
const MAX_RUNS: usize = 16;

/// The content after some formatters, and the result of each in turn.
struct Attempt<'p> {
    bytes: Vec<u8>,
    trail: Vec<(&'p str, State)>,
}

impl<'a> Judge<'a> {
    pub(super) fn bridge_by_formatter(
        &mut self,
        frame: &mut Frame,
        chain: &mut Chain,
        gap: Gap,
    ) -> Result<bool> {
        let path = gap.path;
        let Some(wanted) = gap.found.as_ref().filter(|entry| entry.mode.is_regular()) else {
            return Ok(false);
        };
        let mut formatters = Vec::new();
        for (name, formatter) in self.formatters_of(path) {
            if self.stray_input(frame, name, &formatter.inputs)?.is_none() && !frame.is_tainted {
                formatters.push((name, formatter));
            }
        }
        if formatters.is_empty() {
            return Ok(false);
        }
        for start in chain.newest(MAX_STARTS) {
            let Some(entry) = start.as_ref().filter(|entry| entry.mode == wanted.mode) else { continue };
            let Some(trail) = self.search(frame, entry, &formatters, gap)? else { continue };
            let mut before = start;
            for (name, after) in trail {
                let credit = credit::named(name, Proof::Replayed);
                self.record([Step::new(path.clone(), before.clone(), after.clone(), credit.clone())])?;
                let provenance = Provenance { credits: [credit].into(), unsealed: false };
                chain.grant(
                    after.clone(),
                    Some(&before),
                    Why { is_fleeting: false, ..Why::from(provenance) },
                );
                before = after;
            }
            chain.grant(gap.found.clone(), Some(&before), Why::default());
            return Ok(true);
        }
        Ok(false)
    }

    /// Tries each formatter, then each on the result of another, until one gives the content.
    fn search(
        &mut self,
        frame: &mut Frame,
        start: &Entry,
        formatters: &[(&'a str, &'a Formatter)],
        gap: Gap,
    ) -> Result<Option<Vec<(&'a str, State)>>> {
        let Gap { path, found, stored } = gap;
        let Some(bytes) = self.bytes(path, start)? else { return Ok(None) };
        let mut attempts = vec![Attempt { bytes, trail: Vec::new() }];
        let (mut next, mut runs) = (0, 0);
        while next < attempts.len() && runs < MAX_RUNS {
            for (name, formatter) in formatters {
                if attempts[next].trail.iter().any(|(used, _)| used == name) {
                    continue;
                }
                runs += 1;
                let boundary = self.boundary;
                let mirror = get_or_make(&mut self.mirror, || Mirror::new(&boundary.repo))?;
                let Some(bytes) = mirror.format(formatter, path, &attempts[next].bytes)? else { continue };
                if attempts.iter().any(|attempt| attempt.bytes == bytes) {
                    continue;
                }
                let state = boundary.state_of(start.mode, &bytes);
                let trail = [&attempts[next].trail[..], &[(*name, state.clone())]].concat();
                if state == *found
                    || state == *stored
                    || self.converts_to(frame, path, &state, &bytes, stored)?
                {
                    if let Some(entry) = &state {
                        boundary.store.kept.keep(&entry.id, &bytes).ok();
                    }
                    return Ok(Some(trail));
                }
                attempts.push(Attempt { bytes, trail });
            }
            next += 1;
        }
        Ok(None)
    }

    fn converts_to(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        state: &State,
        bytes: &[u8],
        stored: &State,
    ) -> Result<bool> {
        let Some(entry) = state.as_ref().filter(|_| bytes.contains(&b'\r')) else { return Ok(false) };
        self.boundary.store.kept.keep(&entry.id, bytes).ok();
        Ok(self.stored(frame, path, state, Form::Raw)? == *stored)
    }

    /// The first of a producer's inputs whose content on disk is ungoverned.
    pub fn stray_input(
        &mut self,
        frame: &mut Frame,
        producer: &str,
        inputs: &[String],
    ) -> Result<Option<RepoPath>> {
        if let Some(known) = frame.stray_inputs.get(producer) {
            return Ok(known.clone());
        }
        let paths = self.boundary.files_matching(inputs)?;
        // Meanwhile it counts as unfit, so that a formatter never vouches for its own inputs.
        frame.stray_inputs.insert(producer.to_owned(), paths.first().cloned());
        let changes = self.changes_at(frame, paths)?;
        let stray = changes.into_iter().find(|change| change.doubt().is_some()).map(|change| change.path);
        frame.stray_inputs.insert(producer.to_owned(), stray.clone());
        Ok(stray)
    }

    pub(super) fn idle_formatter(&self, frame: &Frame, path: &RepoPath) -> Option<(String, RepoPath)> {
        let idle = |(name, _): (&str, _)| Some((name.to_owned(), frame.stray_inputs.get(name)?.clone()?));
        self.formatters_of(path).into_iter().filter_map(idle).find(|(_, input)| input != path)
    }

    fn formatters_of(&self, path: &RepoPath) -> Vec<(&'a str, &'a Formatter)> {
        let covering =
            self.boundary.policy().producers.iter().filter_map(|(name, producer)| match producer {
                Producer::Formatter(formatter) if matches_any(&formatter.files, path) => {
                    Some((name.as_str(), formatter))
                }
                _ => None,
            });
        if self.boundary.is_protected(path) { Vec::new() } else { covering.collect() }
    }
}

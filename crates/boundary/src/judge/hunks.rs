//! `git add -p`: a choice of whole hunks between the parent and a governed state.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::chain::{Chain, Gap, Why};
use super::{Frame, Judge};
use crate::Result;

/// How many of a path's governed states the hunks may have been taken from.
const MAX_CANDIDATES: usize = 16;

impl Judge<'_> {
    pub(super) fn bridge_by_hunks(&mut self, frame: &mut Frame, chain: &mut Chain, gap: Gap) -> Result<bool> {
        let Gap { path, stored, .. } = gap;
        let (Some(parent), Some(chosen)) = (self.parent_state(frame, path)?, stored) else {
            return Ok(false);
        };
        for governed in chain.newest(MAX_CANDIDATES) {
            let Some(whole) = governed.as_ref().filter(|entry| **entry != parent) else { continue };
            if ![&parent, whole].iter().all(|end| end.mode.is_regular())
                || ![parent.mode, whole.mode].contains(&chosen.mode)
            {
                continue;
            }
            let new = self.stored_bytes(frame, path, &governed)?;
            let (old, candidate) = (self.bytes(path, &parent)?, self.stored_bytes(frame, path, gap.found)?);
            let (Some(old), Some(new), Some(candidate)) = (old, new, candidate) else { continue };
            if is_choice(&pieces(&old, &new, &self.workbench()?.diff(&old, &new)?), &candidate) {
                chain.grant(
                    gap.found.clone(),
                    Some(&governed),
                    Why { part_of: Some(governed.clone()), ..Why::default() },
                );
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Both texts cut at the same places: each piece is a run of changed lines, or a run that they share.
fn pieces<'t>(old: &'t [u8], new: &'t [u8], patch: &[u8]) -> Vec<[&'t [u8]; 2]> {
    let line_starts = |text: &[u8]| -> Vec<usize> {
        [0].into_iter().chain(text.find_iter("\n").map(|end| end + 1)).chain([text.len()]).collect()
    };
    let starts = [line_starts(old), line_starts(new)];
    let (mut cuts, mut line, mut is_changing) = (vec![[0, 0]], [0, 0], false);
    for text in patch.split_str("\n").skip_while(|text| !text.starts_with(b"@@")) {
        let moves = match text.first() {
            Some(b'@') => {
                let first_line =
                    |range: &[u8]| range[1..].split_str(",").next()?.to_str().ok()?.parse::<usize>().ok();
                let mut ranges =
                    text.fields().skip(1).map(|range| first_line(range).unwrap_or(0).saturating_sub(1));
                line = [ranges.next().unwrap_or(0), ranges.next().unwrap_or(0)];
                continue;
            }
            Some(b'\\') => continue,
            Some(b'-') => [1, 0],
            Some(b'+') => [0, 1],
            _ => [1, 1],
        };
        if std::mem::replace(&mut is_changing, moves != [1, 1]) != is_changing {
            cuts.push([0, 1].map(|side| starts[side][line[side].min(starts[side].len() - 1)]));
        }
        line = [line[0] + moves[0], line[1] + moves[1]];
    }
    cuts.push([old.len(), new.len()]);
    let piece =
        |ends: &[[usize; 2]]| Some([old.get(ends[0][0]..ends[1][0])?, new.get(ends[0][1]..ends[1][1])?]);
    cuts.windows(2).filter_map(piece).collect()
}

/// Whether `candidate` is one side of each piece, in order.
fn is_choice(pieces: &[[&[u8]; 2]], candidate: &[u8]) -> bool {
    let mut reached = BTreeSet::from([0]);
    for sides in pieces {
        let onwards = |&at: &usize| {
            sides
                .iter()
                .filter(move |side| candidate[at..].starts_with(side))
                .map(move |side| at + side.len())
        };
        reached = reached.iter().flat_map(onwards).collect();
    }
    reached.contains(&candidate.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_hunks_can_be_chosen() {
        let patch =
            b"--- a\n+++ b\n@@ -1,4 +1,5 @@\n-a\n+A\n+A2\n b\n c\n-d\n\\ No newline at end of file\n+D\n";
        let pieces = pieces(b"a\nb\nc\nd", b"A\nA2\nb\nc\nD\n", patch);
        let allowed = |text: &str| is_choice(&pieces, text.as_bytes());
        assert!(["A\nA2\nb\nc\nd", "a\nb\nc\nD\n", "a\nb\nc\nd"].into_iter().all(allowed));
        assert!(
            !["A\nb\nc\nd", "a\nA\nA2\nb\nc\nd", "a\nc\nD\n", "a\nb\nc\nD\nx", ""].into_iter().any(allowed)
        );
    }
}

//! Conflict markers as git writes them. Their labels depend on how the merge was asked for, so a replay can't match them.

use bstr::ByteSlice;

const MARKER_LENGTH: usize = 7;
const STASH_LABELS: [&str; 6] = [
    "Updated upstream",
    "Stashed changes",
    "Stash base",
    "Version stash was based on",
    "merged common ancestors",
    "empty tree",
];

/// Whether `found` is the conflicted text `ours` with other labels. `subject` is that of the commit being replayed.
pub fn is_relabelled(replayed: &[u8], found: &[u8], subject: &str) -> bool {
    let (mut replayed, mut found) = (replayed.lines_with_terminator(), found.lines_with_terminator());
    loop {
        match (replayed.next(), found.next()) {
            (None, None) => return true,
            (Some(one), Some(other)) if one == other => {}
            (Some(one), Some(other)) => match (labelled(one), labelled(other)) {
                (Some((marker, _)), Some((same, label))) if marker == same && is_gits(label, subject) => {}
                _ => return false,
            },
            _ => return false,
        }
    }
}

/// What `-X ours` and `-X theirs` make of a conflicted text.
pub fn one_sided(conflicted: &[u8]) -> [Vec<u8>; 2] {
    let mut sides = [Vec::new(), Vec::new()];
    let mut keeps = [true, true];
    for line in conflicted.lines_with_terminator() {
        let is_inside = keeps != [true, true];
        match labelled(line).map(|(marker, _)| marker[0]) {
            Some(b'<') => keeps = [true, false],
            Some(b'|') if is_inside => keeps = [false, false],
            Some(b'>') if is_inside => keeps = [true, true],
            _ if is_inside && line.trim_end() == b"=======" => keeps = [false, true],
            _ => sides
                .iter_mut()
                .zip(keeps)
                .filter(|(_, keeps)| *keeps)
                .for_each(|(side, _)| side.extend(line)),
        }
    }
    sides
}

fn labelled(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (marker, label) = line.split_once_str(" ")?;
    let is_marker = marker.len() >= MARKER_LENGTH
        && b"<|>".contains(&marker[0])
        && marker.iter().all(|&byte| byte == marker[0]);
    is_marker.then(|| (marker, label.trim_end()))
}

/// A label is the one part of the file that the replay doesn't prove, so it may only be a name or a known phrase.
fn is_gits(label: &[u8], subject: &str) -> bool {
    let label = label.strip_prefix(b"parent of ").unwrap_or(label).replace(format!(" ({subject})"), "");
    let name = label.split_str(":").next().unwrap_or_default();
    let is_name = |text: &[u8]| text.chars().all(|c| c.is_alphanumeric() || "/._-+#@{}~^: ".contains(c));
    is_name(&label) && (!name.contains(&b' ') || STASH_LABELS.iter().any(|known| known.as_bytes() == name))
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPLAYED: &str = "top\n<<<<<<< 1a2b\nmine\n=======\nyours\n>>>>>>> 3c4d\nend\n";

    #[test]
    fn labels_may_differ_but_carry_no_code() {
        let accepts = |label: &str| {
            is_relabelled(REPLAYED.as_bytes(), REPLAYED.replace("3c4d", label).as_bytes(), "Fix (it)")
        };
        assert!(
            ["topic/x", "Stashed changes", "3c4d5e (Fix (it))", "parent of 3c4d (Fix (it))"]
                .into_iter()
                .all(accepts)
        );
        assert!(!["import os", "run()", "x\nmore"].into_iter().any(accepts));
    }

    #[test]
    fn each_side_can_be_taken() {
        assert_eq!(
            one_sided(REPLAYED.as_bytes()),
            [b"top\nmine\nend\n".to_vec(), b"top\nyours\nend\n".to_vec()]
        );
    }
}

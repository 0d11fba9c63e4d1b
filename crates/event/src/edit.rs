//! What a list of replacements does to a text, without any client's quirks.

use crate::Replacement;

/// `text` after `edits`, or `None` if one of them matches nowhere, or ambiguously.
///
/// Models see and send LF, so an edit also matches CRLF lines, and then writes CRLF.
pub fn apply(text: &str, edits: &[Replacement]) -> Option<String> {
    edits.iter().try_fold(text.to_owned(), |text, edit| {
        if edit.old.is_empty() {
            return text.is_empty().then(|| edit.new.clone());
        }
        let in_crlf = || replace(&text, &with_crlf(&edit.old), &with_crlf(&edit.new), edit.all);
        let as_sent = || replace(&text, &edit.old, &edit.new, edit.all);
        if text.contains("\r\n") { in_crlf().or_else(as_sent) } else { as_sent() }
    })
}

/// `text` with every line ending as CRLF.
pub fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

fn replace(text: &str, old: &str, new: &str, all: bool) -> Option<String> {
    let matches = text.matches(old).take(2).count();
    (matches == 1 || (all && matches > 1)).then(|| text.replace(old, new))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(old: &str, new: &str, all: bool) -> Replacement {
        Replacement { old: old.into(), new: new.into(), all }
    }

    #[test]
    fn edits_apply_in_order() {
        assert_eq!(apply("a a\n", &[edit("a", "b", true), edit("b\n", "c\n", false)]).unwrap(), "b c\n");
        assert_eq!(apply("", &[edit("", "new", false)]).unwrap(), "new");
    }

    #[test]
    fn crlf_files_stay_crlf() {
        assert_eq!(apply("a\r\nb\r\n", &[edit("a\nb", "a\nX\nY", false)]).unwrap(), "a\r\nX\r\nY\r\n");
        assert_eq!(apply("a\nb\r\n", &[edit("a\nb", "c", false)]).unwrap(), "c\r\n");
    }

    #[test]
    fn a_missing_or_ambiguous_match_has_no_result() {
        for old in ["x", "a", ""] {
            assert_eq!(apply("a a", &[edit(old, "b", false)]), None);
        }
    }
}

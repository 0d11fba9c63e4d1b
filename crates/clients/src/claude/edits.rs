//! The text that Claude Code's file tools produce.

use gateguard_event::{FileOp, Replacement, apply};

use crate::json::Object;
use crate::replay::{BOM, Prediction, Source, with_lf};

/// The parts of a file tool's response that say what it did. Any of them may be absent.
#[derive(Debug)]
pub struct Response {
    /// The text that an edit started from.
    original: Option<String>,
    /// The whole new text, after any change that the user made in the dialog.
    content: Option<String>,
    /// An edit as it was carried out: the user may have changed it, and `old` has the file's own quotes.
    edit: Option<Replacement>,
}

impl Response {
    pub fn new(response: &Object) -> Self {
        let first = |names: &[&str]| names.iter().find_map(|name| response.string(name));
        let strings = response.string("oldString").zip(response.string("newString"));
        Self {
            original: first(&["originalFile", "originalFileContents", "original_file"]),
            content: first(&["content", "updated_file"]),
            edit: strings.map(|(old, new)| Replacement { old, new, all: response.flag("replaceAll") }),
        }
    }

    pub fn predict(&self, op: &FileOp, gated: &Source) -> Option<Prediction> {
        let original = self.original.as_deref();
        match op {
            FileOp::Write(sent) => {
                let text = self.content.clone().unwrap_or_else(|| keeping_bom(sent, gated));
                Some(gated.replaced(text).into())
            }
            FileOp::NotebookCell => {
                let text = self.content.as_ref()?;
                Some(gated.predict_from(original, |file| vec![file.edited(keeping_bom(text, file))]))
            }
            FileOp::Edit(sent) => {
                let edits = self.carried_out(sent);
                Some(gated.predict_from(original, |file| {
                    let text = file.normalised();
                    let usual = edits.iter().try_fold(text.to_string(), |text, edit| edit.apply(&text));
                    let plain: Vec<_> = edits.into_iter().map(|edit| edit.plain).collect();
                    let literal = apply(&text, &plain).filter(|literal| Some(literal) != usual.as_ref());
                    usual.into_iter().chain(literal).map(|text| file.edited(text)).collect()
                }))
            }
            FileOp::Move { .. } | FileOp::Delete => None,
        }
    }

    fn carried_out<'a>(&self, sent: &'a [Replacement]) -> Vec<Edit<'a>> {
        let edit = |sent: &'a Replacement| {
            let done = self.edit.as_ref().unwrap_or(sent);
            let old = with_lf(&done.old).into_owned();
            Edit {
                plain: Replacement { old, new: done.new.clone(), all: done.all || sent.all },
                sent_old: &sent.old,
            }
        };
        sent.iter().map(edit).collect()
    }
}

fn keeping_bom(text: &str, file: &Source) -> String {
    if file.text.starts_with(BOM) && !text.starts_with(BOM) {
        format!("{BOM}{text}")
    } else {
        text.to_owned()
    }
}

struct Edit<'a> {
    plain: Replacement,
    /// As the model wrote it, perhaps with straight quotes where the file has curly ones.
    sent_old: &'a str,
}

impl Edit<'_> {
    fn apply(&self, text: &str) -> Option<String> {
        let Replacement { old, new, all } = &self.plain;
        if old.is_empty() {
            return text.trim_start_matches(BOM).trim().is_empty().then(|| new.clone());
        }
        let old = if text.contains(old) { old } else { with_its_own_quotes(text, old)? };
        let new = if old == with_lf(self.sent_old) { new.clone() } else { curled_like(old, new) };
        // Deleting the end of a line takes the newline too.
        let whole_line = format!("{old}\n");
        let takes_newline = new.is_empty() && !old.ends_with('\n') && text.contains(&whole_line);
        Some(text.replacen(
            if takes_newline { &whole_line } else { old },
            &new,
            if *all { usize::MAX } else { 1 },
        ))
    }
}

/// Each straight quote with its opening and closing form.
const QUOTES: [(char, [char; 2]); 2] = [('"', ['“', '”']), ('\'', ['‘', '’'])];

fn straight(c: char) -> char {
    QUOTES.iter().find(|(_, curly)| curly.contains(&c)).map_or(c, |(straight, _)| *straight)
}

/// The stretch of `text` that equals `wanted` but for the shape of its quotes.
fn with_its_own_quotes<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let [flat, wanted] = [text, wanted].map(|text| text.chars().map(straight).collect::<String>());
    let skipped = flat[..flat.find(&wanted)?].chars().count();
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    let start = offsets.nth(skipped)?;
    Some(&text[start..offsets.nth(wanted.chars().count() - 1)?])
}

/// `new` with each kind of quote curled that is curly in `old`.
fn curled_like(old: &str, new: &str) -> String {
    let kinds: Vec<_> = QUOTES.iter().filter(|(_, curly)| old.contains(*curly)).collect();
    let previous = [' '].into_iter().chain(new.chars());
    let curl = |(c, previous): (char, char)| match kinds.iter().find(|(straight, _)| *straight == c) {
        Some((_, [opening, _])) if " \t\n\r([{—–".contains(previous) => *opening,
        Some((_, [_, closing])) => *closing,
        None => c,
    };
    new.chars().zip(previous).map(curl).collect()
}

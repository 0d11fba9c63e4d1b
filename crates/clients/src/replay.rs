//! The exact bytes that a file tool's call left behind.
//!
//! Clients edit text whose line endings they have normalised, and report that text, not bytes. Each client's module
//! works out the new text; this one turns it back into bytes and decides whether the disk agrees.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use gateguard_event::{FileChange, with_crlf};
use similar::algorithms::{Capture, Replace, myers};
use similar::{DiffOp, DiffTag};

use crate::{Delivery, claude, codex, gemini};

pub const BOM: char = '\u{feff}';
/// Past this, more lines count as touched; only files with mixed line endings are compared at all.
const DIFF_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replayed {
    /// Set if the client says that it started from other text than the file had when the call passed the gate.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

/// What a client says about a file tool's call that succeeded.
#[derive(Debug)]
pub enum Account {
    Claude(claude::Response),
    Codex(codex::Patch),
    Gemini(gemini::Response),
}

impl Delivery {
    /// What this succeeded call made of one of its files: `on_disk` if the call explains every byte of it, else what
    /// the call should have produced. `None` for a deletion, and for a call that can't be replayed.
    ///
    /// `before` is the file (for a move, the source) as it was when the call passed the gate.
    pub fn replay(
        &self,
        change: &FileChange,
        before: Option<&[u8]>,
        on_disk: Option<&[u8]>,
    ) -> Option<Replayed> {
        let gated = Source::new(before.unwrap_or_default());
        let Prediction { start, drafts } = match self.account.as_ref()? {
            Account::Claude(response) => response.predict(&change.op, &gated)?,
            Account::Codex(patch) => patch.predict(change, &gated)?,
            Account::Gemini(response) => response.predict(change, &gated)?,
        };
        let found = on_disk.filter(|bytes| drafts.iter().any(|draft| draft.explains(bytes)));
        let after = found.map(<[u8]>::to_vec).or_else(|| Some(drafts.first()?.bytes().into_owned()))?;
        Some(Replayed { before: start, after })
    }
}

pub struct Prediction {
    pub start: Option<Vec<u8>>,
    /// Each reading of the call, the client's usual one first.
    pub drafts: Vec<Draft>,
}

impl From<Draft> for Prediction {
    fn from(draft: Draft) -> Self {
        Self { start: None, drafts: vec![draft] }
    }
}

/// A file as a client reads it. A byte-order mark stays in the text.
pub struct Source<'a> {
    pub text: Cow<'a, str>,
    utf16: bool,
}

impl<'a> Source<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let utf16 = bytes.starts_with(&[0xff, 0xfe]);
        let units = || bytes.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)).collect::<Vec<_>>();
        let text =
            if utf16 { String::from_utf16_lossy(&units()).into() } else { String::from_utf8_lossy(bytes) };
        Self { text, utf16 }
    }

    /// The text with LF line endings.
    pub fn normalised(&self) -> Cow<'_, str> {
        with_lf(&self.text)
    }

    pub fn has_crlf(&self) -> bool {
        self.text.contains("\r\n")
    }

    /// If the client says it started from other text than this, that file's likely bytes.
    fn superseded_by(&self, reported: Option<&str>) -> Option<Vec<u8>> {
        let other = reported.filter(|text| *text != self.text && with_lf(text) != self.normalised())?;
        Some(self.edited(other.to_owned()).bytes().into_owned())
    }

    /// Runs `predict` on this file, or on the one that the client says it found instead.
    pub fn predict_from(
        &self,
        reported: Option<&str>,
        predict: impl FnOnce(&Source) -> Vec<Draft>,
    ) -> Prediction {
        let start = self.superseded_by(reported);
        let drafts = predict(start.as_deref().map(Source::new).as_ref().unwrap_or(self));
        Prediction { start, drafts }
    }

    /// This file replaced by exactly `text`. UTF-16 goes with the byte-order mark.
    pub fn replaced(&self, text: String) -> Draft {
        Draft { utf16: self.utf16 && text.starts_with(BOM), ..Draft::utf8(text) }
    }

    /// This file after an edit of its normalised text gave `text`: untouched lines keep their endings.
    pub fn edited(&self, text: String) -> Draft {
        let (crlf, all) = (self.text.matches("\r\n").count(), self.text.matches('\n').count());
        match crlf {
            0 => self.replaced(text),
            _ if crlf == all => self.replaced(with_crlf(&text)),
            _ => self.with_mixed_endings(&text, crlf * 2 > all),
        }
    }

    /// New lines end in CRLF if most of the file does, and so do all the lines that they replace or follow.
    fn with_mixed_endings(&self, text: &str, mostly_crlf: bool) -> Draft {
        let normalised = self.normalised();
        let [raw, old, new] = [&*self.text, &*normalised, text].map(|text| lines(text).collect::<Vec<_>>());
        let (mut result, mut touched) = (String::with_capacity(self.text.len()), vec![false; new.len()]);
        let mut runs = Replace::new(Capture::new());
        let Ok(()) = myers::diff_deadline(
            &mut runs,
            &old,
            0..old.len(),
            &new,
            0..new.len(),
            Some(Instant::now() + DIFF_TIME),
        );
        for (tag, from, to) in runs.into_inner().ops().iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                result.extend(raw[from].iter().copied());
                continue;
            }
            let mut endings = raw[from.clone()].iter().filter(|line| line.ends_with('\n')).peekable();
            let neighbour = endings.peek().is_none().then(|| &raw[from.start.saturating_sub(1)]);
            let crlf = mostly_crlf && endings.chain(neighbour).all(|line| line.ends_with("\r\n"));
            let written = new[to.clone()].concat();
            result.push_str(&if crlf { with_crlf(&written) } else { written });
            touched[to].fill(true);
        }
        Draft { touched, ..self.replaced(result) }
    }
}

/// What a call should have written.
pub struct Draft {
    text: String,
    utf16: bool,
    /// For a file with mixed endings, which lines the call wrote: those may end either way.
    touched: Vec<bool>,
}

impl Draft {
    pub fn utf8(text: String) -> Self {
        Self { text, utf16: false, touched: Vec::new() }
    }

    fn bytes(&self) -> Cow<'_, [u8]> {
        if self.utf16 {
            self.text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else {
            self.text.as_bytes().into()
        }
    }

    fn explains(&self, on_disk: &[u8]) -> bool {
        if self.touched.is_empty() {
            return self.bytes() == on_disk;
        }
        // Take the disk's ending for each touched line; every byte must then be equal.
        let found = Source::new(on_disk);
        let mut found = lines(&found.text);
        let text = lines(&self.text).zip(&self.touched).map(|(ours, &touched)| {
            found.next().filter(|theirs| touched && with_lf(theirs) == with_lf(ours)).unwrap_or(ours)
        });
        Draft { utf16: self.utf16, ..Draft::utf8(text.collect()) }.explains(on_disk)
    }
}

pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('\n')
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

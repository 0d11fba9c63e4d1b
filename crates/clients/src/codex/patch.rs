//! Codex's patch format: which files a patch names, and the text it makes of each.

use std::path::{Path, PathBuf};

use gateguard_event::{FileChange, FileOp, Replacement};
use gateguard_host::paths;

use crate::replay::{Draft, Prediction, Source, lines};

#[derive(Debug)]
pub struct Patch(Vec<Section>);

#[derive(Debug)]
struct Section {
    path: PathBuf,
    body: Body,
}

#[derive(Debug)]
enum Body {
    Add(String),
    Delete,
    Update { to: Option<PathBuf>, hunks: Vec<Hunk> },
}

#[derive(Debug, Default)]
struct Hunk {
    /// The text after `@@`: a line somewhere above the change.
    anchor: Option<String>,
    lines: Vec<Line>,
    at_end: bool,
}

type Line = (Mark, String);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Context,
    Removed,
    Added,
}

impl Patch {
    /// Lenient: Codex refuses a malformed patch itself, and the gate should still see the files that it names.
    pub fn parse(text: &str, cwd: &Path) -> Self {
        let mut sections: Vec<Section> = Vec::new();
        for line in text.lines() {
            // Within an update, an indented header is a line of context.
            let in_update = matches!(sections.last(), Some(Section { body: Body::Update { .. }, .. }));
            let header = if in_update { line.trim_end() } else { line.trim() };
            let named = |prefix| header.strip_prefix(prefix).map(|path| paths::resolve(cwd, path));
            if header == "*** End Patch" {
                break;
            } else if let Some(path) = named("*** Add File: ") {
                sections.push(Section { path, body: Body::Add(String::new()) });
            } else if let Some(path) = named("*** Delete File: ") {
                sections.push(Section { path, body: Body::Delete });
            } else if let Some(path) = named("*** Update File: ") {
                sections.push(Section { path, body: Body::Update { to: None, hunks: Vec::new() } });
            } else if let Some(Section { path, body }) = sections.last_mut() {
                match (body, named("*** Move to: ")) {
                    (Body::Update { to, .. }, Some(target)) => {
                        *to = Some(target).filter(|target| target != path)
                    }
                    (Body::Update { hunks, .. }, None) => read_hunk_line(hunks, line),
                    (Body::Add(text), _) => {
                        text.extend(line.strip_prefix('+').into_iter().flat_map(|line| [line, "\n"]))
                    }
                    (Body::Delete, _) => {}
                }
            }
        }
        Self(sections)
    }

    pub fn changes(&self) -> Vec<FileChange> {
        let mut changes = Vec::new();
        for Section { path, body } in &self.0 {
            let edits = |hunks: &[Hunk]| hunks.iter().map(Hunk::replacement).collect();
            let op = match body {
                Body::Add(text) => FileOp::Write(text.clone()),
                Body::Delete => FileOp::Delete,
                Body::Update { to: None, hunks } => FileOp::Edit(edits(hunks)),
                Body::Update { to: Some(to), hunks } => {
                    let op = FileOp::Move { from: path.clone(), edits: edits(hunks) };
                    changes.push(FileChange { path: to.clone(), op });
                    FileOp::Delete
                }
            };
            changes.push(FileChange { path: path.clone(), op });
        }
        changes
    }

    pub fn predict(&self, change: &FileChange, gated: &Source) -> Option<Prediction> {
        let source = match &change.op {
            FileOp::Write(text) => return Some(Draft::utf8(text.clone()).into()),
            FileOp::Edit(_) => &change.path,
            FileOp::Move { from, .. } => from,
            FileOp::NotebookCell | FileOp::Delete => return None,
        };
        let hunks = self.0.iter().find_map(|section| match &section.body {
            Body::Update { hunks, .. } if section.path == *source => Some(hunks),
            _ => None,
        })?;
        Some(Draft::utf8(apply(&gated.text, hunks)?).into())
    }
}

fn read_hunk_line(hunks: &mut Vec<Hunk>, line: &str) {
    let marker = line.trim_end();
    if marker == "@@" || marker.starts_with("@@ ") {
        return hunks.push(Hunk { anchor: line.get(3..).map(str::to_owned), ..Hunk::default() });
    }
    if hunks.is_empty() {
        hunks.push(Hunk::default());
    }
    let Some(hunk) = hunks.last_mut().filter(|hunk| !hunk.at_end) else { return };
    match line.split_at_checked(1) {
        Some(("+", text)) => hunk.lines.push((Mark::Added, text.to_owned())),
        Some(("-", text)) => hunk.lines.push((Mark::Removed, text.to_owned())),
        Some((" ", text)) => hunk.lines.push((Mark::Context, text.to_owned())),
        _ if line.is_empty() => hunk.lines.push((Mark::Context, String::new())),
        _ => hunk.at_end = marker == "*** End of File",
    }
}

impl Hunk {
    fn replacement(&self) -> Replacement {
        let without = |left_out| side(&self.lines, left_out).flat_map(|line| [line, "\n"]).collect();
        Replacement { old: without(Mark::Added), new: without(Mark::Removed), all: false }
    }

    /// Where the hunk applies, at or after `from`, and its lines as they count there.
    fn locate(&self, file: &[&str], from: usize) -> Option<(usize, Vec<Line>)> {
        let attempt = |lines: Vec<Line>| {
            let wanted: Vec<_> = side(&lines, Mark::Added).collect();
            Some((seek(file, &wanted, from, self.at_end)?, lines))
        };
        attempt(self.lines.clone()).or_else(|| attempt(self.without_closing_blank()?))
    }

    /// A blank line that ends the old side may stand for the end of the file, or only part two hunks.
    fn without_closing_blank(&self) -> Option<Vec<Line>> {
        let mut lines = self.lines.clone();
        let mut shorten = |other_side| {
            let last = lines
                .iter()
                .rposition(|(mark, _)| *mark != other_side)
                .filter(|&last| lines[last].1.is_empty())?;
            match lines[last].0 {
                Mark::Context => lines[last].0 = other_side,
                _ => drop(lines.remove(last)),
            }
            Some(())
        };
        shorten(Mark::Added)?;
        shorten(Mark::Removed);
        Some(lines)
    }
}

fn side(lines: &[Line], left_out: Mark) -> impl Iterator<Item = &str> {
    lines.iter().filter(move |(mark, _)| *mark != left_out).map(|(_, line)| line.as_str())
}

/// Context stays as the file has it. New lines, and a last line that had no ending, end like the file's first.
fn apply(text: &str, hunks: &[Hunk]) -> Option<String> {
    let (raw, file): (Vec<_>, Vec<_>) = lines(text).zip(text.lines()).unzip();
    let ending = if raw.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let mut result = String::with_capacity(text.len());
    let mut push = |line: &str| result.extend([line, if line.ends_with('\n') { "" } else { ending }]);
    let (mut copied, mut cursor, mut appended) = (0, 0, Vec::new());
    for hunk in hunks {
        if let Some(anchor) = &hunk.anchor {
            cursor = seek(&file, &[anchor], cursor, false)? + 1;
        }
        if side(&hunk.lines, Mark::Added).next().is_none() {
            appended.extend(side(&hunk.lines, Mark::Removed));
            continue;
        }
        let (start, lines) = hunk.locate(&file, cursor)?;
        raw[copied..start].iter().copied().for_each(&mut push);
        cursor = start;
        for (mark, line) in lines {
            match mark {
                Mark::Added => push(&line),
                Mark::Context => push(raw[cursor]),
                Mark::Removed => {}
            }
            cursor += usize::from(mark != Mark::Added);
        }
        copied = cursor;
    }
    raw[copied..].iter().copied().chain(appended).for_each(push);
    Some(result)
}

/// Ways for a patch's line to match a file's, strictest first. A stricter match anywhere beats a looser one.
const LIKENESS: [fn(&str, &str) -> bool; 4] = [
    |a, b| a == b,
    |a, b| a.trim_end() == b.trim_end(),
    |a, b| a.trim() == b.trim(),
    |a, b| a.trim().chars().map(ascii_twin).eq(b.trim().chars().map(ascii_twin)),
];

fn seek(file: &[&str], wanted: &[&str], from: usize, at_end: bool) -> Option<usize> {
    let last = file.len().checked_sub(wanted.len())?;
    let first = if at_end { last.max(from) } else { from };
    LIKENESS
        .iter()
        .find_map(|alike| (first..=last).find(|&at| file[at..].iter().zip(wanted).all(|(a, b)| alike(a, b))))
}

fn ascii_twin(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        other => other,
    }
}

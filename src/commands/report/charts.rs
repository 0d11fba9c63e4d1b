//! The bar charts that the terminal and the page both show.

use gateguard_gate::Decision;
use gateguard_gate::summary::{Counts, Tally};

const MOST_BARS: usize = 13;

/// The metrics' words that don't explain themselves.
const GLOSSARY: [(&str, &str); 26] = [
    ("pass", "nothing to ask"),
    ("routine-readonly", "read-only command"),
    ("pass-exempt", "exempt file"),
    ("pass-subagent", "a subagent's edit"),
    ("pass-checked", "file already checked"),
    ("trivial", "comments or whitespace"),
    ("cap", "past the cap on denials"),
    ("sibling", "sibling of a new file"),
    ("credit", "covered by a search"),
    ("held", "held behind a denial"),
    ("deny", "file change denied"),
    ("routine-deny", "routine command denied"),
    ("destructive-deny", "destructive command denied"),
    ("first-touch", "first touch of a file"),
    ("near-miss", "first touch, near miss"),
    ("sensitive", "sensitive file"),
    ("hard-linked", "hard-linked file"),
    ("same-batch", "in the same batch"),
    ("reserved", "file reserved for a person"),
    ("not-investigated", "retry without a look"),
    ("unread", "file not read"),
    ("untested", "edits with no test run"),
    ("first-command", "a session's first command"),
    ("destructive", "destructive command"),
    ("uninsured", "no snapshot possible"),
    ("shell", "shell commands"),
];

/// How a call came out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Denied,
    /// It would have been denied but for a shortcut.
    Spared,
    Passed,
}

pub struct Chart {
    pub title: &'static str,
    /// Longest first.
    pub bars: Vec<Bar>,
}

pub struct Bar {
    /// As the metrics have it.
    pub word: String,
    pub count: u64,
    pub tone: Tone,
    /// Of the longest bar, from 0 to 1.
    pub length: f64,
}

impl Tone {
    pub const ALL: [Self; 3] = [Self::Denied, Self::Spared, Self::Passed];

    pub fn of(decision: Decision) -> Self {
        match decision {
            Decision::Credit | Decision::Trivial | Decision::Sibling | Decision::Cap => Self::Spared,
            _ if decision.is_denial() => Self::Denied,
            _ => Self::Passed,
        }
    }
}

pub fn spared(tally: &Tally) -> u64 {
    by_decision(tally).filter(|(_, _, tone)| *tone == Tone::Spared).map(|(_, count, _)| count).sum()
}

/// Those that have a bar.
pub fn of(tally: &Tally) -> Vec<Chart> {
    let charts = [
        chart("Decisions", by_decision(tally)),
        chart("Questions most asked", denied(&tally.questions)),
        chart("What was denied", denied(&tally.denials_by_class)),
        chart("Why it was denied", denied(&tally.denials_by_reason)),
        chart("Near misses: why a search didn't count", denied(&tally.near_misses)),
    ];
    charts.into_iter().filter(|chart| !chart.bars.is_empty()).collect()
}

fn by_decision(tally: &Tally) -> impl Iterator<Item = (&str, u64, Tone)> {
    tally.decisions.iter().map(|(&decision, &count)| (decision.word(), count, Tone::of(decision)))
}

fn denied(counts: &Counts) -> impl Iterator<Item = (&str, u64, Tone)> {
    counts.iter().map(|(label, &count)| (label.as_str(), count, Tone::Denied))
}

fn chart<'a>(title: &'static str, rows: impl Iterator<Item = (&'a str, u64, Tone)>) -> Chart {
    let mut bars = Vec::<Bar>::new();
    for (word, count, tone) in rows {
        // What follows a colon is detail that has a chart of its own.
        let word = word.split(':').next().unwrap_or(word);
        match bars.iter_mut().find(|bar| bar.word == word) {
            Some(bar) => bar.count += count,
            None => bars.push(Bar { word: word.into(), count, tone, length: 0.0 }),
        }
    }
    bars.sort_by_key(|bar| std::cmp::Reverse(bar.count));
    bars.truncate(MOST_BARS);
    let longest = bars.first().map_or(1, |bar| bar.count) as f64;
    bars.iter_mut().for_each(|bar| bar.length = bar.count as f64 / longest);
    Chart { title, bars }
}

impl Bar {
    pub fn label(&self) -> String {
        let known = GLOSSARY.iter().find(|(word, _)| *word == self.word);
        known.map_or_else(|| self.word.replace('-', " "), |(_, plain)| (*plain).into())
    }
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

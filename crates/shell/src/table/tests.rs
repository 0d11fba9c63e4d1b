//! Checks the tables against their own examples.

use std::path::Path;

use super::{Section, TEXT};
use crate::query::program_name;
use crate::value::Value;
use crate::{Analysis, Context, Dialect, analyze};

fn analysis(example: &str) -> Analysis {
    let (dialect, command) =
        example.strip_prefix("PS> ").map_or((Dialect::Bash, example), |rest| (Dialect::PowerShell, rest));
    analyze(
        command,
        &Context { dialect, cwd: Path::new("/nowhere/project"), home: Some(Path::new("/nowhere")) },
    )
}

/// Each example's mark and command.
fn examples(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(' '))
}

fn names(block: &str) -> impl Iterator<Item = &str> {
    block
        .lines()
        .filter_map(|line| line.strip_prefix("[ ")?.strip_suffix(" ]"))
        .flat_map(|names| names.split(' '))
}

fn sections() -> impl Iterator<Item = (&'static str, Section)> {
    TEXT.split("\n\n").filter_map(|block| Some((block, Section::of(names(block).next()?)?)))
}

#[test]
fn every_example_gets_its_verdict() {
    let wrong: Vec<_> = examples(TEXT)
        .filter(|(mark, example)| {
            let found = analysis(example);
            let verdict = if !found.destructions.is_empty() {
                "+"
            } else if found.read_only {
                "="
            } else {
                "-"
            };
            !found.understood || verdict != *mark
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_rule_is_the_first_to_fit_some_example() {
    let mut unused = Vec::new();
    for (block, section) in sections() {
        let mut used = Vec::new();
        for (_, example) in examples(block) {
            for command in analysis(example).all_commands() {
                let is_named = |word: &String| {
                    names(block).any(|name| name.rsplit(':').next() == Some(&program_name(word)))
                };
                let start = command.words.iter().position(is_named).unwrap_or(0);
                let arguments: Vec<_> = command.words[start + 1..].iter().map(Value::known).collect();
                used.extend(section.first_fit(&arguments).map(|fit| fit.action.as_ptr()));
            }
        }
        unused.extend(section.rules().filter(|(_, action)| !used.contains(&action.as_ptr())));
    }
    assert!(unused.is_empty(), "{unused:#?}");
}

#[test]
fn a_section_that_flags_commands_also_shows_one_that_it_lets_through() {
    for (block, _) in sections() {
        assert!(examples(block).any(|(mark, _)| mark != "+"), "{block}");
    }
}

#[test]
fn every_name_has_one_section() {
    let mut all: Vec<_> = names(TEXT).collect();
    assert!(all.iter().all(|name| Section::of(name).is_some()));
    all.sort_unstable();
    let repeated: Vec<_> = all.windows(2).filter(|pair| pair[0] == pair[1]).collect();
    assert!(repeated.is_empty(), "{repeated:?}");
}

//! Runs the model over commands, without executing any, and prints how it fares.
//!
//! `cargo run --release -p gateguard-shell --example survey -- [--list] PATH...`
//!
//! A file is a labelled list like those in `tests/commands`. In a directory, every shell script, `package.json`
//! script and shell block of a Markdown file is taken. `--list` shows each command behind the counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use gateguard_host::{files, text};
use gateguard_shell::Dialect;

#[path = "../tests/model/labelled.rs"]
mod labelled;

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Survey {
    lists: bool,
    seen: BTreeSet<String>,
    /// For each kind of source: how many commands, and how many of them had each outcome.
    counts: BTreeMap<&'static str, (usize, BTreeMap<&'static str, usize>)>,
}

fn main() {
    let mut survey = Survey::default();
    for argument in env::args().skip(1) {
        match Path::new(&argument) {
            _ if argument == "--list" => survey.lists = true,
            path if path.is_dir() => survey.walk(path),
            path => survey.labelled(&fs::read_to_string(path).expect("a readable list")),
        }
    }
    for (kind, (total, outcomes)) in survey.counts {
        println!("{kind}: {total}");
        for (outcome, count) in outcomes {
            println!("  {outcome}: {count} ({:.2}%)", 100.0 * count as f64 / total as f64);
        }
    }
}

impl Survey {
    fn labelled(&mut self, list: &str) {
        for case in labelled::cases(list) {
            let destroys = !labelled::analysis(&case.command, case.dialect).destructions.is_empty();
            let (kind, error) =
                if case.mark == "+" { ("destructive", "missed") } else { ("harmless", "flagged") };
            self.count(kind, (destroys != (case.mark == "+")).then_some((error, case.command)));
        }
    }

    fn walk(&mut self, dir: &Path) {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => self.walk(&entry.path()),
                Ok(kind) if kind.is_file() => self.file(&entry.path()),
                _ => {}
            }
        }
    }

    fn file(&mut self, path: &Path) {
        let Ok(content) = files::read_text(path, MAX_FILE_BYTES) else { return };
        let shebang = content.lines().next().filter(|line| line.starts_with("#!")).unwrap_or("");
        let extension = path.extension().unwrap_or_default();
        if shebang.split(['/', ' ']).any(|word| matches!(word, "sh" | "bash" | "dash")) {
            self.judge("shell scripts", &content, Dialect::Bash, path);
        } else if extension == "ps1" {
            self.judge("PowerShell scripts", &content, Dialect::PowerShell, path);
        } else if path.ends_with("package.json") {
            let manifest: serde_json::Value = serde_json::from_str(&content).unwrap_or_default();
            for script in manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.values()) {
                self.judge("package.json scripts", script.as_str().unwrap_or(""), Dialect::Bash, path);
            }
        } else if extension == "md" {
            shell_blocks(&content)
                .for_each(|block| self.judge("Markdown blocks", &block, Dialect::Bash, path));
        }
    }

    fn judge(&mut self, kind: &'static str, command: &str, dialect: Dialect, source: &Path) {
        if command.trim().is_empty() || !self.seen.insert(command.to_owned()) {
            return;
        }
        let analysis = labelled::analysis(command, dialect);
        let outcome = match analysis.destructions.first() {
            _ if !analysis.understood => Some(("not understood", format!("{}: {command}", source.display()))),
            Some(first) => Some(("flagged", format!("{} ({})", first.command, first.summary))),
            None => None,
        };
        self.count(kind, outcome);
    }

    fn count(&mut self, kind: &'static str, outcome: Option<(&'static str, String)>) {
        let (total, outcomes) = self.counts.entry(kind).or_default();
        *total += 1;
        if let Some((outcome, detail)) = outcome {
            *outcomes.entry(outcome).or_default() += 1;
            if self.lists {
                println!("{kind}\t{outcome}\t{}", text::clean(&detail, 300));
            }
        }
    }
}

/// Where a block shows prompts, its other lines are output.
fn shell_blocks(markdown: &str) -> impl Iterator<Item = String> {
    markdown.split("```").skip(1).step_by(2).filter_map(|block| {
        let (_, body) =
            block.split_once('\n').filter(|(tag, _)| matches!(tag.trim(), "sh" | "bash" | "shell"))?;
        let prompted: Vec<_> = body.lines().filter_map(|line| line.trim_start().strip_prefix("$ ")).collect();
        Some(if prompted.is_empty() { body.to_owned() } else { prompted.join("\n") })
    })
}

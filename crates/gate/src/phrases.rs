//! A project's own phrases and patterns for commands, matched against what runs and not against mere text.

use gateguard_shell::{Analysis, Command};
use regex_lite::{Regex, RegexBuilder};

/// Their arguments are text to print or to look for.
const TEXT_PROGRAMS: [&str; 8] =
    ["echo", "printf", "grep", "egrep", "fgrep", "rg", "write-output", "write-host"];
/// Their arguments of several words are messages.
const MESSAGE_PROGRAMS: [&str; 2] = ["git", "gh"];

/// Letter case never matters.
pub struct Phrases {
    literals: Vec<String>,
    patterns: Vec<Regex>,
}

impl Phrases {
    /// A phrase counts as it stands, and also as a regular expression if it is one.
    pub fn new(phrases: &[String], pattern: Option<&str>) -> Self {
        let special =
            phrases.iter().filter(|phrase| phrase.contains(['\\', '*', '+', '?', '|', '[', '^', '$']));
        let patterns = special.map(String::as_str).chain(pattern).filter_map(|pattern| compile(pattern).ok());
        Self {
            literals: phrases.iter().map(|phrase| phrase.trim().to_lowercase()).collect(),
            // `a || b` is a command, and as a pattern it would match everything.
            patterns: patterns.filter(|pattern| !pattern.is_match("")).collect(),
        }
    }

    pub fn occur_in(&self, text: &str, analysis: &Analysis) -> bool {
        if self.literals.is_empty() && self.patterns.is_empty() {
            return false;
        }
        let is_text = |command: &Command| TEXT_PROGRAMS.contains(&command.program().as_str());
        let is_plain = !text.contains(['"', '\'', '#', '<']) && !analysis.all_commands().any(is_text);
        // The whole line as well, for a pattern that spans a pipe or a list.
        ((is_plain || !analysis.understood) && self.find(text).is_some())
            || analysis
                .all_commands()
                .any(|command| self.find(&line(command)).is_some_and(|at| at == 0 || !is_text(command)))
    }

    fn find(&self, line: &str) -> Option<usize> {
        let line = line.to_lowercase();
        let literals = self.literals.iter().filter_map(|literal| line.find(literal));
        literals.chain(self.patterns.iter().filter_map(|pattern| Some(pattern.find(&line)?.start()))).min()
    }
}

fn line(command: &Command) -> String {
    let has_messages = MESSAGE_PROGRAMS.contains(&command.program().as_str());
    let words = command.words.iter().filter(|word| !(has_messages && word.contains(char::is_whitespace)));
    words.map(String::as_str).collect::<Vec<_>>().join(" ")
}

pub fn compile(pattern: &str) -> Result<Regex, regex_lite::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).build()
}

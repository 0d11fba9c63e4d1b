//! Matches a rule's pattern against a command's arguments.

use super::Section;
use crate::glob;
use crate::options::{Given, Options, Positional, Style, is_listed};
use crate::value::Value;

/// Verbs that make the words after them names, so no search for a verb goes past one.
const LEADING_VERBS: &str =
    "list ls describe get show help read explain create update set add view can-i new";
/// How many operands `...` may stand for.
const MAX_SKIPPED: usize = 6;

/// A rule that fits a command.
pub struct Fit<'a> {
    pub action: &'static str,
    pub options: Options<'a>,
    /// How many operands the verbs account for.
    pub verbs: usize,
    /// The arguments from the first operand after the verbs.
    pub command: &'a [Value],
}

impl Section {
    pub fn first_fit(self, arguments: &[Value]) -> Option<Fit<'_>> {
        let style = match self.setting("style") {
            Some("gnu") => Style::Gnu,
            Some("posix") => Style::Posix,
            Some("cmdlet") => Style::Cmdlet,
            _ => Style::Words,
        };
        let valued = self.setting("takes").unwrap_or("");
        let options = Options::parse(arguments, style, valued);
        for (pattern, action) in self.rules() {
            let Some(verbs) = verbs(pattern, &options) else { continue };
            let command = options.starting_at(verbs);
            // A wrapper's own options end where its command starts.
            let wraps = action.starts_with("run") && !action.contains('-');
            let own =
                wraps.then(|| Options::parse(&arguments[..arguments.len() - command.len()], style, valued));
            if flags(pattern, own.as_ref().unwrap_or(&options)) {
                return Some(Fit { action, options: own.unwrap_or(options), verbs, command });
            }
        }
        None
    }
}

/// How many operands the pattern's verbs account for, if it fits them.
fn verbs(pattern: &str, options: &Options) -> Option<usize> {
    let operands = &options.operands[..];
    let (mut next, mut skips) = (0, false);
    for token in pattern.split_whitespace() {
        match token {
            "..." => skips = true,
            "_" => next = operands.get(next).map(|_| next + 1)?,
            "$" => (next == operands.len()).then_some(())?,
            "--" => {
                next = options.dashes.map(|dashes| operands.partition_point(|operand| operand.at < dashes))?
            }
            _ if let Some(names) = token.strip_prefix('>') => {
                let option = options.named(names).next()?;
                next = operands.partition_point(|operand| operand.at < option.at);
            }
            _ if let Some(choices) = token.strip_prefix('^') => {
                next += find_verb(choices, &operands[next..], true)?
            }
            _ if is_option(token) => {}
            _ if let Some(choices) = token.strip_prefix('!') => {
                (!operands.iter().any(|operand| fits(choices, &operand.value.text))).then_some(())?;
            }
            _ if let Some(choices) = token.strip_prefix('~') => {
                operands[next..].iter().find(|operand| fits(choices, &operand.value.text))?;
            }
            _ => {
                next += find_verb(token, &operands[next..], skips)? + 1;
                skips = false;
            }
        }
    }
    Some(next)
}

fn find_verb(choices: &str, operands: &[Positional], skips: bool) -> Option<usize> {
    let mut skipped = 0;
    for (index, operand) in operands.iter().enumerate() {
        if fits(choices, &operand.value.text) {
            return Some(index);
        }
        skipped += usize::from(!operand.doubtful);
        if skipped > if skips { MAX_SKIPPED } else { 0 } || is_listed(LEADING_VERBS, &operand.value.text) {
            break;
        }
    }
    None
}

/// Whether the pattern's options are given, and those that it forbids are not.
fn flags(pattern: &str, options: &Options) -> bool {
    pattern.split_whitespace().all(|token| {
        let wanted = token.trim_start_matches('!');
        if !is_option(token) {
            return true;
        }
        let present = match wanted.split_once('=') {
            Some((names, values)) => options.named(names).any(|given| has_value(given, values)),
            None => options.has(wanted),
        };
        present == (wanted.len() == token.len())
    })
}

fn is_option(token: &str) -> bool {
    token.trim_start_matches('!').starts_with('-') && !matches!(token, "-" | "--")
}

fn has_value(given: &Given, choices: &str) -> bool {
    given.value.as_ref().is_some_and(|value| fits(choices, &value.text))
}

/// Choices are in lower case and may be globs.
fn fits(choices: &str, word: &str) -> bool {
    choices.split('|').any(|choice| match choice.contains(['*', '?', '[']) {
        true => glob::matches_text(choice, &word.to_ascii_lowercase()),
        false => choice.eq_ignore_ascii_case(word),
    })
}

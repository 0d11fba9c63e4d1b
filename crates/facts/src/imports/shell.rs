//! `source` and `.` in shell scripts; dot-sourcing, `Import-Module` and `using module` in PowerShell.

use std::collections::HashMap;

use super::{nearest_ending_in, tail_of};
use crate::index::Index;
use crate::path;
use crate::scan::{Link, LinkKind};

const COMMANDS: [&str; 4] = ["source ", ". ", "import-module ", "using module "];
const KEYWORDS: [&str; 7] = ["then ", "do ", "else ", "if ", "! ", "builtin ", "\\"];

pub fn links(text: &str) -> Vec<Link> {
    let mut links = Vec::new();
    let mut variables = HashMap::new();
    let mut skip_until: Option<&str> = None;
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if let Some(end) = skip_until {
            skip_until = Some(end).filter(|&end| line != end && !(end == "#>" && line.contains(end)));
            continue;
        }
        let commands = commands(line);
        skip_until = commands.iter().find_map(|command| end_of_block(command));
        for command in commands {
            let spec = sourced(command).and_then(|word| fixed_part(&expanded(&word, &variables)));
            links.extend(spec.map(|spec| Link::new(LinkKind::Import, spec, "*", number)));
            if let Some((name, value)) = assignment(command) {
                variables.insert(name, expanded(&unquoted(first_word(value)), &variables));
            }
        }
    }
    links
}

/// The line that ends the heredoc, here-string or block comment which `command` opens.
fn end_of_block(command: &str) -> Option<&str> {
    if command.starts_with("<#") {
        return (!command.contains("#>")).then_some("#>");
    }
    if let Some((_, end)) = [("@\"", "\"@"), ("@'", "'@")]
        .into_iter()
        .find(|(start, _)| command.ends_with(start) && !command.contains("$@"))
    {
        return Some(end);
    }
    let rest = command.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    (word.starts_with(|c: char| c.is_alphabetic() || c == '_') && !command.contains("((")).then_some(word)
}

/// The parts of a line between unquoted separators, without its comment.
fn commands(line: &str) -> Vec<&str> {
    let (mut parts, mut start, mut quote, mut last) = (Vec::new(), 0, None, ' ');
    let mut depth = 0usize;
    for (at, c) in line.char_indices() {
        match c {
            '\'' | '"' if last != '\\' && quote.is_none_or(|open| open == c) => quote = quote.xor(Some(c)),
            '(' if last == '$' || depth > 0 => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ if quote.is_some() || depth > 0 => {}
            '#' if last.is_whitespace() => return [parts, vec![line[start..at].trim()]].concat(),
            ';' | '&' | '|' | '{' if c != '{' || last != '$' => {
                parts.push(line[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        last = c;
    }
    parts.push(line[start..].trim());
    parts
}

/// The word that names the sourced file.
fn sourced(mut command: &str) -> Option<String> {
    while let Some(rest) = KEYWORDS.iter().find_map(|keyword| command.strip_prefix(keyword)) {
        command = rest.trim_start();
    }
    let starts =
        |start: &&str| command.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    let argument =
        command[COMMANDS.into_iter().find(starts)?.len()..].trim_start().trim_start_matches("-Name ");
    let word = match argument.strip_prefix("(Join-Path ") {
        Some(parts) => parts.split(')').next()?.split_whitespace().collect::<Vec<_>>().join("/"),
        None => first_word(argument).to_owned(),
    };
    Some(unquoted(&word))
}

fn unquoted(word: &str) -> String {
    word.replace(['"', '\''], "").replace('\\', "/")
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn assignment(command: &str) -> Option<(&str, &str)> {
    let (left, value) = command.split_once('=')?;
    let name = ["export ", "readonly ", "local ", "$"]
        .iter()
        .find_map(|start| left.strip_prefix(start))
        .unwrap_or(left);
    let name = name.trim_end();
    name.chars().all(is_name_part).then_some((name, value.trim_start()))
}

/// `word` with the variable that starts it replaced, if the script has set that.
fn expanded(word: &str, variables: &HashMap<&str, String>) -> String {
    let replaced = word.strip_prefix('$').and_then(|rest| {
        let (name, rest) = match rest.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => rest.split_at(rest.find(|c| !is_name_part(c)).unwrap_or(rest.len())),
        };
        // An absolute directory is where the project gets installed, so it says nothing about the tree.
        let value = variables
            .get(name)
            .filter(|value| !value.starts_with(['/', '~']) && (1..500).contains(&value.len()))?;
        Some([value, rest].concat())
    });
    replaced.unwrap_or_else(|| word.to_owned())
}

/// A relative path, or the rest of one from the slash after its last expansion.
fn fixed_part(word: &str) -> Option<String> {
    match word.rfind(['$', ')', '}', '`']) {
        Some(expansion) => word[expansion..].find('/').map(|slash| word[expansion + slash..].to_owned()),
        None => (!word.starts_with(['/', '~'])).then(|| word.to_owned()),
    }
}

fn first_word(text: &str) -> &str {
    let (mut depth, mut quoted) = (0usize, false);
    let ends = |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '"' | '\'' | '`' if depth == 0 => quoted = !quoted,
            _ => {}
        }
        c.is_whitespace() && depth == 0 && !quoted
    };
    text.split(ends).next().unwrap_or(text)
}

/// The working directory and the variables are unknown, so the script's directory and those above it are tried.
pub fn resolve(index: &Index, from: &str, spec: &str) -> Vec<String> {
    let module = format!("{spec}.psm1");
    let mut tried =
        path::ancestors(path::parent(from)).flat_map(|dir| [path::join(dir, spec), path::join(dir, &module)]);
    match tried.find_map(|file| file.filter(|file| index.has(file))) {
        Some(file) => vec![file],
        None if spec.starts_with('.') => Vec::new(),
        None => nearest_ending_in(index, from, &tail_of(spec), |_| true),
    }
}

//! Reads the imports of JavaScript and TypeScript.

use crate::scan::lexer::{Token, Tokens};
use crate::scan::{Link, LinkKind};

/// How many tokens a clause between `import` and `from` may have.
const MAX_CLAUSE: usize = 4000;
const MOCK_CALLS: [&str; 6] = ["mock", "doMock", "unmock", "requireActual", "importActual", "resolve"];

pub fn links(text: &str, tokens: &[Token]) -> Vec<Link> {
    let mut links = reference_paths(text);
    for at in 0..tokens.len() {
        let is_member = || tokens.before(at, 1) == "." && tokens.before(at, 2) != ".";
        let link = match tokens.code(at) {
            "import" | "require" if tokens.code(at + 1) == "(" && !is_member() => called_with(tokens, at + 2),
            "import" if !is_member() => declaration(tokens, at, LinkKind::Import),
            "export" if matches!(tokens.code(at + 1), "*" | "{" | "type") => {
                declaration(tokens, at, LinkKind::Reexport)
            }
            "module" if tokens.before(at, 1) == "declare" && tokens.code(at + 2) == "{" => {
                whole_module(tokens, at + 1)
            }
            "jest" | "vi" | "require"
                if tokens.code(at + 1) == "." && MOCK_CALLS.contains(&tokens.code(at + 2)) =>
            {
                called_with(tokens, at + 4)
            }
            _ => None,
        };
        links.extend(link);
    }
    links
}

/// `/// <reference path="…" />` among the comments at the top.
fn reference_paths(text: &str) -> Vec<Link> {
    let header = text
        .lines()
        .map(str::trim)
        .zip(1..)
        .take_while(|(line, _)| line.is_empty() || line.starts_with(['/', '*']));
    let link = |(line, number): (&str, u32)| {
        let file =
            line.strip_prefix("///")?.trim().strip_prefix("<reference path=")?.split(['"', '\'']).nth(1)?;
        Some(Link::new(LinkKind::Import, format!("./{file}"), "*", number))
    };
    header.filter_map(link).collect()
}

fn whole_module(tokens: &[Token], at: usize) -> Option<Link> {
    Some(Link::new(LinkKind::Import, tokens.string(at)?, "*", tokens[at].line))
}

fn called_with(tokens: &[Token], argument: usize) -> Option<Link> {
    whole_module(tokens, argument).filter(|_| matches!(tokens.code(argument + 1), ")" | ","))
}

fn declaration(tokens: &[Token], keyword: usize, kind: LinkKind) -> Option<Link> {
    let in_clause = |&at: &usize| {
        let is_name = tokens.word(at).is_some_and(|word| !matches!(word, "import" | "export"));
        is_name || matches!(tokens.code(at), "{" | "}" | "," | "*")
    };
    let end = keyword + 1 + (keyword + 1..keyword + MAX_CLAUSE).take_while(in_clause).count();
    let spec = tokens.string(end).filter(|_| end == keyword + 1 || tokens.code(end - 1) == "from")?;
    let clause = tokens.get(keyword + 1..end - 1).unwrap_or_default();
    Some(Link::new(kind, spec, taken_names(clause), tokens[keyword].line))
}

fn taken_names(clause: &[Token]) -> String {
    let braces = clause.iter().position(|token| token.is("{")).unwrap_or(clause.len());
    let entries = |tokens: &[Token], is_default: bool| {
        let entries = tokens.split(|token| token.is(",") || token.is("{") || token.is("}"));
        let name = |entry: &[Token]| match entry
            .iter()
            .map(|token| token.text)
            .skip_while(|word| *word == "type")
            .collect::<Vec<_>>()[..]
        {
            [name, "as", alias] => Some(format!("{name}={alias}")),
            [name] if is_default && name != "*" => Some(format!("default={name}")),
            [name] => Some(name.to_owned()),
            _ => None,
        };
        entries.filter_map(name).collect::<Vec<_>>()
    };
    [entries(&clause[..braces], true), entries(&clause[braces..], false)].concat().join(" ")
}

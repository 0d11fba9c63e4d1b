//! A rough lexer for scripting languages: enough to tell code from its strings and comments.

use super::code::Tongue;
use crate::escapes::unescape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// The raw text between quotes, and whether values are put into it.
    Text(&'a str, bool),
    /// Backticks or `qx(…)`, in a language where they run a command.
    Shell(&'a str),
    Mark(u8),
}

impl Token<'_> {
    pub fn string(self) -> Option<String> {
        if let Token::Text(raw, _) = self { Some(unescape(raw)) } else { None }
    }
}

pub fn tokens(mut text: &str, tongue: Tongue) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let (slash_comments, runs_backticks) = (
        matches!(tongue, Tongue::JavaScript | Tongue::Php),
        matches!(tongue, Tongue::Ruby | Tongue::Perl | Tongue::Php),
    );
    while let Some(&first) = text.as_bytes().first() {
        let previous = tokens.last().copied();
        let (token, rest) = match first {
            b' ' | b'\t' | b'\r' => (None, &text[1..]),
            b'#' if tongue != Tongue::JavaScript && previous != Some(Token::Mark(b'$')) => {
                (None, from_line_end(text))
            }
            b'/' if slash_comments && text.starts_with("//") => (None, from_line_end(text)),
            b'/' if slash_comments && text.starts_with("/*") => (None, quoted(&text[2..], "*/").1),
            b'/' if tongue != Tongue::Python
                && matches!(
                    previous,
                    None | Some(
                        Token::Mark(b'(' | b',' | b'=' | b'~' | b'!')
                            | Token::Name("if" | "unless" | "and" | "or" | "split")
                    )
                ) =>
            {
                (None, quoted(&text[1..], "/").1)
            }
            b'`' if runs_backticks || previous == Some(Token::Mark(b'$')) => shell(&text[1..], "`"),
            b'"' | b'\'' | b'`' => string(text, tongue, previous),
            b'%' | b'q' if runs_backticks && let Some(close) = shell_quote(text) => shell(&text[3..], close),
            b's' if tongue == Tongue::Perl
                && text[1..].starts_with(['/', '|', '#', '!'])
                && previous != Some(Token::Mark(b'$')) =>
            {
                (None, quoted(quoted(&text[2..], &text[1..2]).1, &text[1..2]).1)
            }
            _ if is_name(first) => {
                let (name, rest) =
                    text.split_at(text.bytes().position(|byte| !is_name(byte)).unwrap_or(text.len()));
                (Some(Token::Name(name)), rest)
            }
            _ => (Some(Token::Mark(first)), &text[1..]),
        };
        // A string's prefix, as in `f"…"`, is no name.
        if matches!(
            (previous, token),
            (Some(Token::Name("f" | "r" | "b" | "rb" | "rf" | "fr")), Some(Token::Text(..)))
        ) {
            tokens.pop();
        }
        tokens.extend(token);
        text = rest;
    }
    tokens
}

fn from_line_end(text: &str) -> &str {
    &text[text.find('\n').unwrap_or(text.len())..]
}

fn shell_quote(text: &str) -> Option<&'static str> {
    match text.as_bytes() {
        [_, b'x', b'(', ..] => Some(")"),
        [_, b'x', b'{', ..] => Some("}"),
        [_, b'x', b'[', ..] => Some("]"),
        [_, b'x', b'/', ..] => Some("/"),
        _ => None,
    }
}

fn shell<'a>(text: &'a str, close: &str) -> (Option<Token<'a>>, &'a str) {
    let (command, rest) = quoted(text, close);
    (Some(Token::Shell(command)), rest)
}

fn string<'a>(text: &'a str, tongue: Tongue, previous: Option<Token>) -> (Option<Token<'a>>, &'a str) {
    let is_triple = tongue == Tongue::Python && (text.starts_with("\"\"\"") || text.starts_with("'''"));
    let (quote, text) = text.split_at(if is_triple { 3 } else { 1 });
    let (raw, rest) = quoted(text, quote);
    let interpolates = match tongue {
        Tongue::Python => matches!(previous, Some(Token::Name("f" | "rf" | "fr"))) && raw.contains('{'),
        Tongue::JavaScript => quote == "`" && raw.contains("${"),
        Tongue::Ruby => quote == "\"" && raw.contains("#{"),
        Tongue::Perl | Tongue::Php => quote == "\"" && raw.contains('$'),
        Tongue::Awk => false,
    };
    (Some(Token::Text(raw, interpolates)), rest)
}

/// The text before `close`, and the text after it.
fn quoted<'a>(text: &'a str, close: &str) -> (&'a str, &'a str) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        if bytes[at] == close.as_bytes()[0] && bytes[at..].starts_with(close.as_bytes()) {
            return (&text[..at], &text[at + close.len()..]);
        }
        at += 1 + usize::from(bytes[at] == b'\\');
    }
    (text, "")
}

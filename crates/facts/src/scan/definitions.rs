//! The names that a file defines at its top level, read from its tokens.

use std::collections::HashSet;

use super::lexer::{Kind, Token, Tokens};
use crate::language::Language;

/// Generated headers define tens of thousands.
const MAX_NAMES: usize = 400;
/// How far back a declaration's modifiers, or ahead the end of its parameters, are looked for.
const REACH: usize = 200;

fn keywords(language: Language) -> &'static [&'static str] {
    use Language::*;
    match language {
        JavaScript | TypeScript | Tsx => {
            &["function", "class", "interface", "type", "enum", "const", "let", "var", "namespace"]
        }
        Python => &["def", "class"],
        Go => &["func", "type", "var", "const"],
        Rust => &["fn", "struct", "enum", "union", "trait", "type", "const", "static"],
        Java => &["class", "interface", "enum", "record"],
        Kotlin => &["class", "interface", "object", "typealias", "fun", "val", "var"],
        CSharp => &["class", "interface", "enum", "record", "struct", "delegate"],
        C | Cpp => &["struct", "class", "enum", "union", "define"],
        Shell => &["function"],
        PowerShell => &["function", "Function", "filter", "class", "enum"],
    }
}

/// The public names and the private ones, each followed by a space.
pub fn top_level(language: Language, tokens: &[Token]) -> (String, String) {
    let (mut public, mut private, mut seen) = (String::new(), String::new(), HashSet::new());
    let listed = if language.is_javascript() { listed_exports(tokens) } else { HashSet::new() };
    for at in top_level_words(language, tokens) {
        let Some(name) = defined_at(language, tokens, at) else { continue };
        let is_public = listed.contains(name) || is_public(language, tokens, at, name);
        let is_variable = matches!(tokens[at].text, "const" | "let" | "var" | "static" | "val");
        let holds_function =
            tokens.code(at + 2) == "=" && matches!(tokens.code(at + 3), "(" | "async" | "function");
        if (is_public || !is_variable || holds_function) && seen.insert(name) {
            if is_public { &mut public } else { &mut private }.extend([name, " "]);
        }
        if seen.len() == MAX_NAMES {
            break;
        }
    }
    (public, private)
}

/// The positions of the words outside all brackets but those of namespaces and of Go's declaration groups.
fn top_level_words<'a>(language: Language, tokens: &'a [Token]) -> impl Iterator<Item = usize> + 'a {
    let (mut depth, mut namespace_follows) = (0usize, false);
    (0..tokens.len()).filter(move |&at| {
        let token = &tokens[at];
        match (token.kind, token.text) {
            (Kind::Word, _) if language == Language::Python => {
                return depth == 0
                    && (token.flush || (tokens.before(at, 1) == "async" && tokens[at - 1].flush));
            }
            (Kind::Word, word) if depth == 0 => {
                let opens_scope =
                    word == "namespace" || (word == "extern" && tokens.string(at + 1).is_some());
                namespace_follows |= opens_scope && !language.is_javascript();
                return true;
            }
            (Kind::Mark, "(")
                if language == Language::Go
                    && depth == 0
                    && matches!(tokens.before(at, 1), "var" | "const" | "type") => {}
            (Kind::Mark, "{") if std::mem::take(&mut namespace_follows) => {}
            (Kind::Mark, "{" | "(" | "[") => (depth, namespace_follows) = (depth + 1, false),
            // Both arms of an `#if` may open a brace; one that closes in the first column ends the function.
            (Kind::Mark, "}") if token.flush && language != Language::Python => depth = 0,
            (Kind::Mark, "}" | ")" | "]") => depth = depth.saturating_sub(1),
            (Kind::Mark, ";") => namespace_follows = false,
            _ => {}
        }
        false
    })
}

fn defined_at<'a>(language: Language, tokens: &[Token<'a>], at: usize) -> Option<&'a str> {
    use Language::*;
    let (token, next) = (&tokens[at], tokens.code(at + 1));
    let keywords = keywords(language);
    let name = match (language, token.text) {
        (Kotlin, "fun" | "val" | "var") | (CSharp, "delegate") if next != "interface" => {
            last_word_of_head(tokens, at)
        }
        (C | Cpp, "define") => tokens
            .word(at + 1)
            .filter(|_| tokens.before(at, 1) == "#" && tokens.get(at + 2).is_some_and(|value| !value.first)),
        (C | Cpp, word) if keywords.contains(&word) => {
            tokens.word(at + 1).filter(|_| matches!(tokens.code(at + 2), "{" | ":" | "final"))
        }
        (C | Cpp, word) => is_c_function_or_typedef(tokens, at).then_some(word),
        (Rust, "macro_rules") | (JavaScript | TypeScript | Tsx, "function") if matches!(next, "!" | "*") => {
            tokens.word(at + 2)
        }
        (_, word) if keywords.contains(&word) => {
            tokens.word(at + 1).filter(|_| !matches!(tokens.before(at, 1), "." | ":" | "'" | "import"))
        }
        (JavaScript | TypeScript | Tsx, "exports") if next == "." => {
            tokens.word(at + 2).filter(|_| tokens.code(at + 3) == "=")
        }
        (Python, word) => (matches!(next, "=" | ":") && !word.contains(char::is_lowercase)).then_some(word),
        (Go, word) => (token.first && !token.flush).then_some(word),
        (Shell, word) => (token.first && next == "(" && tokens.code(at + 2) == ")").then_some(word),
        _ => None,
    };
    name.filter(|name| {
        !keywords.contains(name) && !matches!(*name, "_" | "extends" | "mut" | "unsafe" | "async")
    })
}

/// The `name` of `fun <T> List<T>.name(` or `delegate int name(`.
fn last_word_of_head<'a>(tokens: &[Token<'a>], keyword: usize) -> Option<&'a str> {
    let (mut angles, mut name) = (0, None);
    for token in tokens[keyword + 1..].iter().take(REACH).take_while(|token| !token.first) {
        match token.text {
            "<" => angles += 1,
            ">" => angles -= 1,
            "(" | ":" | "=" | "by" | "get" if angles == 0 && name.is_some() => break,
            word if angles == 0 && token.kind == Kind::Word => name = Some(word),
            _ => {}
        }
    }
    name
}

fn is_c_function_or_typedef(tokens: &[Token], at: usize) -> bool {
    let name = tokens[at].text;
    let follows_type =
        at > 0 && (tokens.word(at - 1).is_some() || matches!(tokens.before(at, 1), "*" | "&" | ">" | ":"));
    match tokens.code(at + 1) {
        "(" => {
            let is_directive = tokens[..at]
                .iter()
                .rev()
                .take(REACH)
                .find(|token| token.first)
                .is_some_and(|token| token.is("#"))
                && !tokens[at].first;
            let is_builtin = name.starts_with("__")
                || matches!(name, "void" | "int" | "operator" | "sizeof" | "decltype" | "noexcept");
            follows_type
                && name.contains(char::is_lowercase)
                && !is_directive
                && !is_builtin
                && tokens.code(at + 2) != "*"
        }
        ";" => tokens.before(at, 1) == "}" || modifiers(tokens, at).any(|word| word == "typedef"),
        _ => false,
    }
}

/// The code before `at` in the same declaration, the nearest first.
fn modifiers<'a>(tokens: &[Token<'a>], at: usize) -> impl Iterator<Item = &'a str> {
    (1..=at.min(12))
        .map(move |back| tokens.before(at, back))
        .take_while(|code| !matches!(*code, ";" | "}" | "{"))
}

fn is_public(language: Language, tokens: &[Token], at: usize, name: &str) -> bool {
    use Language::*;
    let mut on_line = tokens[..at].iter().rev().take(12).take_while(|token| token.line == tokens[at].line);
    match language {
        JavaScript | TypeScript | Tsx => tokens[at].is("exports") || on_line.any(|token| token.is("export")),
        Python | Shell | PowerShell => !name.starts_with('_'),
        Go => name.starts_with(char::is_uppercase),
        Rust => tokens[at].is("macro_rules") || on_line.any(|token| token.is("pub")),
        Java | Kotlin | CSharp => !on_line.any(|token| token.is("private") || token.is("file")),
        C | Cpp => {
            modifiers(tokens, at).all(|word| word != "static")
                || modifiers(tokens, at).any(|word| word == "inline")
        }
    }
}

/// The words of `export { … }`, `export default name` and `module.exports = …`.
fn listed_exports<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    let starts = (0..tokens.len()).filter_map(|at| match (tokens.code(at), tokens.code(at + 1)) {
        ("export", "{") => Some(at + 1),
        ("export", "default" | "=") | ("exports", "=") => Some(at + 2),
        _ => None,
    });
    let list = |start: usize| {
        let length = if tokens.code(start) == "{" { MAX_NAMES } else { 1 };
        (start..start + length).map(|at| tokens.code(at)).take_while(|code| !matches!(*code, "}" | "("))
    };
    starts.flat_map(list).collect()
}

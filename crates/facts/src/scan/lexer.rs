//! A fast tokenizer that knows just enough of each language to tell code from comments and strings.
//!
//! Parsing every file of a project would take twenty times as long. A misread quote costs at most its line.

use memchr::{memchr, memchr_iter, memmem};

use crate::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// The text is what stands between the quotes.
    Text,
    /// One character.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub kind: Kind,
    pub line: u32,
    /// It is the first token of its line.
    pub first: bool,
    /// It starts in the first column.
    pub flush: bool,
}

impl Token<'_> {
    pub fn is(&self, code: &str) -> bool {
        self.text == code && self.kind != Kind::Text
    }
}

/// Looking around in a file's tokens without falling off either end.
pub trait Tokens<'a> {
    /// The word or mark at `at`; empty for a string or past an end.
    fn code(&self, at: usize) -> &'a str;
    fn word(&self, at: usize) -> Option<&'a str>;
    fn string(&self, at: usize) -> Option<&'a str>;
    /// The code `back` tokens before `at`.
    fn before(&self, at: usize, back: usize) -> &'a str {
        at.checked_sub(back).map_or("", |at| self.code(at))
    }
    /// `a.b.c` from `at` on, and the position after it.
    fn dotted(&self, mut at: usize) -> (String, usize) {
        let mut name = String::new();
        for _ in 0..MAX_PARTS {
            let Some(word) = self.word(at) else { break };
            name.push_str(word);
            at += 1;
            if self.code(at) != "." || self.word(at + 1).is_none() {
                break;
            }
            name.push('.');
            at += 1;
        }
        (name, at)
    }
}

impl<'a> Tokens<'a> for [Token<'a>] {
    fn code(&self, at: usize) -> &'a str {
        self.get(at).filter(|token| token.kind != Kind::Text).map_or("", |token| token.text)
    }

    fn word(&self, at: usize) -> Option<&'a str> {
        self.get(at).filter(|token| token.kind == Kind::Word).map(|token| token.text)
    }

    fn string(&self, at: usize) -> Option<&'a str> {
        self.get(at).filter(|token| token.kind == Kind::Text).map(|token| token.text)
    }
}

/// No name is longer, or has more parts; the limits keep a hostile file from multiplying one.
const MAX_WORD: usize = 200;
pub const MAX_PARTS: usize = 24;
const BEFORE_REGEX: [&str; 9] = ["return", "typeof", "case", "in", "of", "yield", "await", "else", "void"];

struct Lexer<'a> {
    text: &'a str,
    language: Language,
    at: usize,
    line: u32,
    first: bool,
    tokens: Vec<Token<'a>>,
    /// For each open `${` of a template, how many braces are open inside it.
    templates: Vec<usize>,
    /// A quote that found no partner, and the end of its line, which needn't be searched again.
    unclosed: (u8, usize),
}

pub fn tokens(language: Language, text: &str) -> Vec<Token<'_>> {
    let tokens = Vec::with_capacity(text.len() / 8);
    let mut lexer = Lexer {
        text,
        language,
        at: 0,
        line: 1,
        first: true,
        tokens,
        templates: Vec::new(),
        unclosed: (0, 0),
    };
    while let Some(&byte) = text.as_bytes().get(lexer.at) {
        lexer.step(byte);
    }
    lexer.tokens
}

fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn last_byte(&self) -> u8 {
        self.at.checked_sub(1).map_or(b'\n', |at| self.text.as_bytes()[at])
    }

    fn step(&mut self, byte: u8) {
        use Language::*;
        let (rest, language) = (self.rest(), self.language);
        match byte {
            b' ' | b'\t' | b'\r' => self.at += 1 + rest[1..].iter().take_while(|&&next| next == byte).count(),
            b'\n' => (self.at, self.line, self.first) = (self.at + 1, self.line + 1, true),
            _ if is_word_byte(byte) || (byte == b'$' && language.is_javascript()) => self.word(),
            b'\\' if rest.starts_with(b"\\\n") || rest.starts_with(b"\\\r\n") => self.skip_past(b"\n"),
            b'#' if language == Python
                || (language.is_script() && self.last_byte().is_ascii_whitespace()) =>
            {
                self.skip_line();
            }
            b'<' if language == PowerShell && rest.starts_with(b"<#") => self.skip_past(b"#>"),
            b'/' if language != Python && !language.is_script() => self.slash(),
            // A script's double quotes hold code: variables and commands.
            b'"' if !language.is_script() => self.quote(byte),
            b'\'' if language != Rust || self.is_rust_character() => self.quote(byte),
            b'`' if language == Go => self.delimited(1, b"`"),
            b'`' if language.is_javascript() => self.template(),
            b'}' if self.templates.last() == Some(&0) => {
                self.templates.pop();
                self.template();
            }
            _ => {
                if let (Some(open), b'{' | b'}') = (self.templates.last_mut(), byte) {
                    *open = if byte == b'{' { *open + 1 } else { *open - 1 };
                }
                self.push(Kind::Mark, 0, 1);
                self.at += 1;
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, from: usize, to: usize) {
        let text = self.text.get(self.at + from..self.at + to).unwrap_or_default();
        let first = std::mem::take(&mut self.first);
        self.tokens.push(Token {
            text,
            kind,
            line: self.line,
            first,
            flush: first && self.last_byte() == b'\n',
        });
    }

    fn skip(&mut self, length: usize) {
        let skipped = &self.rest()[..length.min(self.rest().len())];
        self.line += memchr_iter(b'\n', skipped).count() as u32;
        self.at += skipped.len();
    }

    fn skip_line(&mut self) {
        self.at += memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
    }

    fn skip_past(&mut self, end: &[u8]) {
        self.skip(memmem::find(self.rest(), end).map_or(usize::MAX, |found| found + end.len()));
    }

    fn word(&mut self) {
        let rest = self.rest();
        let extra = match self.language {
            Language::PowerShell | Language::Shell => b'-',
            language if language.is_javascript() => b'$',
            _ => b'_',
        };
        let length = rest.iter().position(|&byte| !is_word_byte(byte) && byte != extra).unwrap_or(rest.len());
        if matches!(rest.get(length), Some(b'"' | b'#')) && self.raw_string(length) {
            return;
        }
        self.push(Kind::Word, 0, if length > MAX_WORD { 0 } else { length });
        self.at += length;
    }

    /// Rust's `r#"…"#` and C++'s `R"x(…)x"`, whose prefix is `prefix` bytes long.
    fn raw_string(&mut self, prefix: usize) -> bool {
        let (word, after) = self.rest().split_at(prefix);
        let (open, end) = match (self.language, word) {
            (Language::Rust, b"r" | b"br" | b"cr") => {
                let hashes = after.iter().take_while(|&&byte| byte == b'#').count();
                if after.get(hashes) != Some(&b'"') {
                    return false;
                }
                (hashes + 1, [b"\"", &after[..hashes]].concat())
            }
            (Language::C | Language::Cpp, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") if after[0] == b'"' => {
                let Some(paren) = after.iter().take(18).position(|&byte| byte == b'(') else { return false };
                (paren + 1, [b")", &after[1..paren], b"\""].concat())
            }
            _ => return false,
        };
        self.delimited(prefix + open, &end);
        true
    }

    /// A string without escapes, whose content starts after `open` bytes.
    fn delimited(&mut self, open: usize, end: &[u8]) {
        let close = memmem::find(&self.rest()[open..], end).map_or(self.rest().len(), |found| open + found);
        self.push(Kind::Text, open, close);
        self.skip(close + end.len());
    }

    fn is_rust_character(&self) -> bool {
        let mut characters = self.text[self.at + 1..].chars();
        characters.next() == Some('\\') || characters.next() == Some('\'')
    }

    fn quote(&mut self, quote: u8) {
        use Language::*;
        let rest = self.rest();
        let triple = rest.starts_with(&[quote; 3]);
        let is_verbatim = || {
            self.tokens.iter().rev().take(2).take_while(|it| it.is("@") || it.is("$")).any(|it| it.is("@"))
        };
        match self.language {
            CSharp if is_verbatim() => self.verbatim(),
            Kotlin | CSharp if triple => {
                let quotes = if self.language == CSharp {
                    rest.iter().take_while(|&&byte| byte == quote).count()
                } else {
                    3
                };
                self.delimited(quotes, &rest[..quotes]);
            }
            Python | Java if triple => self.escaped(&rest[..3], true),
            language => self.escaped(&rest[..1], language == Rust),
        }
    }

    fn escaped(&mut self, quotes: &[u8], spans_lines: bool) {
        let rest = self.rest();
        if quotes[0] == self.unclosed.0 && self.at < self.unclosed.1 {
            return self.at += 1;
        }
        let mut end = quotes.len();
        while end < rest.len() && !(rest[end] == quotes[0] && rest[end..].starts_with(quotes)) {
            match rest[end] {
                b'\n' if !spans_lines => {
                    self.unclosed = (quotes[0], self.at + end);
                    return self.at += 1;
                }
                b'\\' => end += if rest[end..].starts_with(b"\\\r\n") { 3 } else { 2 },
                _ => end += 1,
            }
        }
        self.push(Kind::Text, quotes.len(), end);
        self.skip(end + quotes.len());
    }

    /// C#'s `@"…"`, in which a quote is written twice.
    fn verbatim(&mut self) {
        self.delimited(1, b"\"");
        while self.rest().starts_with(b"\"") {
            self.delimited(1, b"\"");
        }
    }

    /// From a backtick or a closing brace to the next backtick or `${`.
    fn template(&mut self) {
        let rest = self.rest();
        let mut end = 1;
        while end < rest.len() && rest[end] != b'`' && !rest[end..].starts_with(b"${") {
            end += if rest[end] == b'\\' { 2 } else { 1 };
        }
        self.push(Kind::Text, 1, end);
        let opens = rest.get(end) == Some(&b'$');
        self.templates.extend(opens.then_some(0));
        self.skip(end + 1 + usize::from(opens));
    }

    fn slash(&mut self) {
        match self.rest().get(1) {
            Some(b'/') => self.skip_line(),
            Some(b'*') => self.block_comment(),
            _ => {
                let length = self.regex_length().unwrap_or(1);
                self.push(Kind::Mark, 0, length);
                self.at += length;
            }
        }
    }

    fn block_comment(&mut self) {
        let nests = matches!(self.language, Language::Rust | Language::Kotlin);
        let rest = self.rest();
        let (mut depth, mut done) = (1, 2);
        for slash in memchr_iter(b'/', rest).filter(|&slash| slash >= 2) {
            if slash > done && rest[slash - 1] == b'*' {
                (depth, done) = (depth - 1, slash + 1);
            } else if nests && rest.get(slash + 1) == Some(&b'*') {
                (depth, done) = (depth + 1, slash + 2);
            }
            if depth == 0 {
                return self.skip(done);
            }
        }
        self.skip(usize::MAX);
    }

    fn regex_length(&self) -> Option<usize> {
        let may_start = |last: &Token| match last.kind {
            Kind::Word => BEFORE_REGEX.contains(&last.text),
            Kind::Text => false,
            Kind::Mark => !matches!(last.text, ")" | "]" | "}" | "<"),
        };
        if !self.language.is_javascript() || !self.tokens.last().is_none_or(may_start) {
            return None;
        }
        let (mut in_class, mut is_escaped) = (false, false);
        let line = self.rest().iter().enumerate().skip(1).take(2000).take_while(|(_, byte)| **byte != b'\n');
        for (at, byte) in line {
            match byte {
                _ if std::mem::take(&mut is_escaped) => {}
                b'\\' => is_escaped = true,
                b'[' | b']' => in_class = *byte == b'[',
                b'/' if !in_class => return Some(at + 1),
                _ => {}
            }
        }
        None
    }
}

//! A position in source text, and the nesting depth there.

use std::cell::Cell;

const MAX_DEPTH: usize = 40;
/// Bounds the memory of one statement's tree.
pub const MAX_PIECES: usize = 100_000;

/// The text is malformed, or nested too deeply.
pub struct Invalid;

pub type Parse<T> = Result<T, Invalid>;

pub struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    depth: usize,
    /// How many commands and parts of words have been read, in embedded text too.
    pieces: &'a Cell<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, pieces: &'a Cell<usize>) -> Self {
        Self { text, at: 0, depth: 0, pieces }
    }

    /// A cursor for text that is embedded at this point.
    pub fn embedded<'b>(&'b self, text: &'b str) -> Cursor<'b> {
        Cursor { text, at: 0, depth: self.depth, pieces: self.pieces }
    }

    /// Counts a piece of the tree. After too many the text ends here, which stops every parser.
    pub fn count_piece(&mut self) {
        self.pieces.set(self.pieces.get() + 1);
        if self.pieces.get() > MAX_PIECES {
            self.at = self.text.len();
        }
    }

    pub fn descend(&mut self) -> Parse<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Invalid) } else { Ok(()) }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    pub fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, offset: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + offset).copied()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += if seen { text.len() } else { 0 };
        seen
    }

    /// Eats the first of the blank-separated `choices` that stands here.
    pub fn eat_any(&mut self, choices: &'static str) -> Option<&'static str> {
        let next = self.peek()?;
        choices
            .bytes()
            .any(|byte| byte == next)
            .then(|| choices.split(' ').find(|choice| self.eat(choice)))?
    }

    pub fn expect(&mut self, text: &str) -> Parse<()> {
        self.eat(text).then_some(()).ok_or(Invalid)
    }

    /// One character; nothing at the end.
    pub fn take_char(&mut self) -> &'a str {
        let start = self.at;
        self.at += self.rest().chars().next().map_or(0, char::len_utf8);
        self.since(start)
    }

    /// `keep` must treat all bytes outside ASCII alike.
    pub fn peek_while(&self, keep: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        &rest[..rest.bytes().position(|byte| !keep(byte)).unwrap_or(rest.len())]
    }

    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let taken = self.peek_while(keep);
        self.at += taken.len();
        taken
    }

    /// The text before `end`; both are consumed.
    pub fn take_until(&mut self, end: &str) -> Parse<&'a str> {
        let (taken, _) = self.rest().split_once(end).ok_or(Invalid)?;
        self.at += taken.len() + end.len();
        Ok(taken)
    }

    /// The rest of the line, less its line feed, which stays.
    pub fn take_line(&mut self) -> &'a str {
        let rest = self.rest();
        let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
        self.at += line.len();
        line
    }

    /// How far it is from the bracket here to just past its partner, if that is near.
    pub fn bracketed(&self, open: u8, close: u8) -> Option<usize> {
        let mut depth = 0;
        let end = self.rest().bytes().take(1024).position(|byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth == 0
        });
        end.map(|end| end + 1)
    }
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

pub fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

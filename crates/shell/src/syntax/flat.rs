//! A split into commands that cannot fail: all of cmd.exe's syntax, and the fallback for malformed text.

use super::cursor::{Cursor, is_name};
use super::{Expansion, Language, Node, Part, Redirect, Simple, Word};

/// The first pipeline and its length.
pub fn first_statement(cursor: Cursor, language: Language) -> Option<(Node, usize)> {
    let mut splitter = Splitter { cursor, language };
    let mut stages = Vec::new();
    while splitter.cursor.peek().is_some() {
        stages.extend(splitter.command());
        let piped = splitter.cursor.take_char() == "|" && !splitter.cursor.eat("|");
        if !piped && !stages.is_empty() {
            break;
        }
    }
    (!stages.is_empty()).then(|| (Node::pipeline(stages), splitter.cursor.at))
}

struct Splitter<'a> {
    cursor: Cursor<'a>,
    language: Language,
}

impl Splitter<'_> {
    fn is_separator(&self, byte: u8) -> bool {
        match byte {
            b'\n' | b'&' | b'|' | b'(' | b')' => true,
            b';' | b'{' | b'}' => self.language != Language::Cmd && !self.cursor.sees("{}"),
            b'`' => self.language == Language::Bash,
            _ => false,
        }
    }

    fn command(&mut self) -> Option<Node> {
        let start = self.cursor.at;
        let mut simple = Simple::default();
        // How many words of a cmd.exe condition are still to come.
        let mut condition = 0;
        while let Some(byte) = self.skip_blanks().filter(|&byte| !self.is_separator(byte)) {
            if byte == b'#' && self.language != Language::Cmd {
                self.cursor.take_line();
            } else if !self.redirect(&mut simple.redirects) {
                let word_start = self.cursor.at;
                let word = self.word();
                let source = self.cursor.since(word_start);
                if !simple.words.is_empty() || !self.is_preamble(source, &mut condition) {
                    simple.words.push(word);
                }
            }
            self.cursor.count_piece();
        }
        simple.source = self.cursor.since(start).trim().to_owned();
        (!simple.words.is_empty()).then_some(Node::Simple(simple))
    }

    /// Whether a word that stands before the program is syntax.
    fn is_preamble(&mut self, word: &str, condition: &mut usize) -> bool {
        let word = word.to_ascii_lowercase();
        match word.trim_start_matches('@') {
            "not" | "/i" | "exist" | "defined" | "errorlevel" if *condition > 0 => {}
            _ if *condition > 0 => *condition -= 1,
            "if" if self.language == Language::Cmd => *condition = 1,
            "rem" | "::" if self.language == Language::Cmd => drop(self.cursor.take_line()),
            "" | "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "!" | "call" | "\"" | "'" => {}
            word => return word.split_once('=').is_some_and(|(name, _)| name.bytes().all(is_name)),
        }
        true
    }

    fn skip_blanks(&mut self) -> Option<u8> {
        self.cursor.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
        self.cursor.peek()
    }

    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        let Some(operator) = self.cursor.eat_any("2>&1 1>&2 >&2 2>> 2> >> > <") else { return false };
        if !operator.contains('&') {
            self.skip_blanks();
            let target = self.word();
            redirects.push(match operator {
                "<" => Redirect::Input(target),
                _ => Redirect::Output { target, appends: operator.ends_with(">>") },
            });
        }
        true
    }

    fn word(&mut self) -> Word {
        let (escape, sigil) = match self.language {
            Language::Bash => (b'\\', b'$'),
            Language::PowerShell => (b'`', b'$'),
            Language::Cmd => (b'^', b'%'),
        };
        let mut word = Word::default();
        if self.language == Language::Cmd {
            self.cursor.eat("@");
        } else if self.cursor.eat("~") {
            word.parts.push(Part::Home);
        }
        while let Some(byte) = self.cursor.peek() {
            match byte {
                _ if self.is_separator(byte) || matches!(byte, b' ' | b'\t' | b'\r' | b'<' | b'>') => break,
                _ if byte == escape => {
                    self.cursor.at += 1;
                    word.push_quoted(self.cursor.take_char().trim_matches('\n'));
                    self.cursor.count_piece();
                }
                _ if byte == sigil => self.variable(&mut word),
                b'\'' if self.language == Language::Cmd => word.push_bare(self.cursor.take_char()),
                b'"' | b'\'' => self.quoted(&mut word, sigil),
                _ => word.push_bare(self.cursor.eat_any("{}").unwrap_or_else(|| self.cursor.take_char())),
            }
        }
        word
    }

    /// A quote that isn't closed on its line, or that holds a substitution, is dropped and hides nothing.
    fn quoted(&mut self, word: &mut Word, sigil: u8) {
        let quote = self.cursor.take_char();
        let text = self.cursor.peek_while(|byte| byte != quote.as_bytes()[0] && byte != b'\n');
        let runs =
            quote == "\"" && self.language != Language::Cmd && (text.contains("$(") || text.contains('`'));
        if runs || !self.cursor.rest()[text.len()..].starts_with(quote) {
            return;
        }
        let end = self.cursor.at + text.len();
        while self.cursor.at < end {
            if quote == "\"" && self.cursor.peek() == Some(sigil) {
                self.variable(word);
            } else {
                word.push_quoted(self.cursor.take_char());
            }
        }
        self.cursor.eat(quote);
        self.cursor.count_piece();
    }

    fn variable(&mut self, word: &mut Word) {
        let start = self.cursor.at;
        let in_cmd = self.cursor.take_while(|byte| byte == b'$' || byte == b'%').ends_with('%');
        let name = self.cursor.take_while(is_name);
        let what = match in_cmd {
            true if self.cursor.eat("%") => Expansion::Variable(name.to_ascii_lowercase()),
            true if name.len() == 1 && name.as_bytes()[0].is_ascii_alphabetic() => Expansion::Many,
            _ => Expansion::Variable(name.to_owned()),
        };
        word.push_expansion(what, true, start, &mut self.cursor);
    }
}

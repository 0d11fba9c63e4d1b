//! Bash's words: quoting, parameters and substitutions.

use super::bash::Bash;
use super::cursor::{Invalid, Parse, is_name};
use super::{Expansion, Part, Word};
use crate::escapes::unescape;

/// Whether this byte ends an unquoted word.
pub fn is_operator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

fn starts_quoting(byte: u8) -> bool {
    matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
}

impl Bash<'_> {
    /// The next word, if one comes before an operator. The blanks around it are skipped.
    pub fn word(&mut self) -> Parse<Option<Word>> {
        self.skip_blanks();
        let word = self.word_here()?;
        self.skip_blanks();
        Ok((!word.parts.is_empty()).then_some(word))
    }

    /// As many words as need no expansion, as one; else the next word.
    pub fn plain_words(&mut self) -> Parse<Option<Word>> {
        let plain =
            self.cursor.peek_while(|byte| is_name(byte) || !byte.is_ascii() || b" .,:-/".contains(&byte));
        let Some((words, _)) = plain.rsplit_once(' ') else { return self.word() };
        self.cursor.at += words.len();
        self.cursor.count_piece();
        Ok(Some(Word::of(Part::Quoted(words.to_owned()))))
    }

    /// The word that starts right here, which may be empty.
    pub fn word_here(&mut self) -> Parse<Word> {
        let mut word = Word::default();
        if self.cursor.sees("~") {
            self.tilde(&mut word);
        }
        while let Some(byte) = self.cursor.peek() {
            let start = self.cursor.at;
            if matches!(byte, b'<' | b'>') && self.cursor.peek_at(1) == Some(b'(') {
                self.cursor.at += 2;
                let body = Expansion::Process(self.substitution()?);
                word.parts.push(Part::expansion(body, true, self.cursor.since(start)));
            } else if byte == b'('
                && matches!(word.parts.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']))
            {
                self.cursor.at += self.cursor.bracketed(b'(', b')').ok_or(Invalid)?;
                let source = self.cursor.since(start);
                let nested = Expansion::Computed(vec![self.embedded_text(source)?]);
                word.parts.extend([
                    Part::expansion(nested, true, source),
                    Part::expansion(Expansion::Many, true, ""),
                ]);
            } else if is_operator(byte) {
                break;
            } else if starts_quoting(byte) {
                self.quoting(&mut word, false)?;
            } else {
                word.push_bare(self.cursor.take_while(|byte| !is_operator(byte) && !starts_quoting(byte)));
            }
            self.cursor.count_piece();
        }
        Ok(word)
    }

    fn tilde(&mut self, word: &mut Word) {
        let prefix =
            self.cursor.take_while(|byte| !is_operator(byte) && !starts_quoting(byte) && byte != b'/');
        word.parts.push(match prefix {
            _ if self.cursor.peek().is_some_and(starts_quoting) => Part::Bare(prefix.to_owned()),
            "~" => Part::Home,
            "~+" => Part::expansion(Expansion::Variable("PWD".into()), true, prefix),
            _ => Part::expansion(Expansion::Computed(Vec::new()), true, prefix),
        });
    }

    /// Parses what starts at a backslash, quote, dollar or backtick.
    fn quoting(&mut self, word: &mut Word, quoted: bool) -> Parse<()> {
        if self.cursor.eat("\\") {
            if self.cursor.eat_any("\n \r\n").is_none() {
                word.push_quoted(self.cursor.take_char());
            }
        } else if self.cursor.eat("'") {
            word.push_quoted(self.cursor.take_until("'")?);
        } else if self.cursor.eat("$'") {
            word.push_quoted(&unescape(self.escaped_until(b'\'')?));
        } else if self.cursor.eat_any("\" $\"").is_some() {
            if self.cursor.sees("\"") {
                word.push_quoted("");
            }
            self.interpolated(word, true)?;
            self.cursor.expect("\"")?;
        } else {
            self.expansion(word, quoted)?;
        }
        Ok(())
    }

    /// Text in which only expansions are special: a heredoc's body, arithmetic.
    pub fn embedded_text(&self, text: &str) -> Parse<Word> {
        let mut parser = Bash::new(self.cursor.embedded(text));
        let mut word = Word::default();
        parser.cursor.descend()?;
        parser.interpolated(&mut word, false)?;
        Ok(word)
    }

    fn interpolated(&mut self, word: &mut Word, in_quotes: bool) -> Parse<()> {
        let is_special = |byte| matches!(byte, b'\\' | b'$' | b'`') || (in_quotes && byte == b'"');
        while let Some(byte) = self.cursor.peek() {
            match byte {
                b'"' if in_quotes => break,
                b'$' | b'`' => self.expansion(word, true)?,
                b'\\' if self.cursor.peek_at(1).is_some_and(|next| next == b'\n' || is_special(next)) => {
                    self.quoting(word, true)?;
                }
                b'\\' => word.push_quoted(self.cursor.take_char()),
                _ => word.push_quoted(self.cursor.take_while(|byte| !is_special(byte))),
            }
        }
        Ok(())
    }

    fn expansion(&mut self, word: &mut Word, quoted: bool) -> Parse<()> {
        let start = self.cursor.at;
        let what = if self.cursor.take_char() == "`" {
            self.backticks(quoted)?
        } else if let Some(arithmetic) = self.arithmetic()? {
            Expansion::Computed(vec![arithmetic])
        } else if self.cursor.eat("(") {
            Expansion::Output(self.substitution()?)
        } else if self.cursor.eat("{") {
            self.parameter(quoted)?
        } else {
            let name = match self.cursor.peek() {
                Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => self.cursor.take_char(),
                _ => self.cursor.take_while(is_name),
            };
            if name.is_empty() {
                word.push_quoted("$");
                return Ok(());
            }
            Expansion::Variable(name.to_owned())
        };
        word.push_expansion(what, quoted, start, &mut self.cursor);
        Ok(())
    }

    /// `((…))`, unless the brackets turn out to be two subshells.
    pub fn arithmetic(&mut self) -> Parse<Option<Word>> {
        if !self.cursor.sees("((") {
            return Ok(None);
        }
        let start = self.cursor.at;
        self.cursor.at += 1;
        match self.cursor.bracketed(b'(', b')') {
            Some(length) if self.cursor.peek_at(length) == Some(b')') => {
                self.cursor.at += length + 1;
                self.embedded_text(self.cursor.since(start)).map(Some)
            }
            _ => {
                self.cursor.at = start;
                Ok(None)
            }
        }
    }

    fn backticks(&mut self, quoted: bool) -> Parse<Expansion> {
        let mut characters = self.escaped_until(b'`')?.chars().peekable();
        let mut text = String::new();
        while let Some(character) = characters.next() {
            let is_escaped = |next: &char| matches!(next, '\\' | '`' | '$') || (quoted && *next == '"');
            text.push(characters.next_if(|next| character == '\\' && is_escaped(next)).unwrap_or(character));
        }
        let mut parser = Bash::new(self.cursor.embedded(&text));
        let body = parser.list()?;
        parser.cursor.peek().map_or(Ok(Expansion::Output(body)), |_| Err(Invalid))
    }

    /// The raw text before the next `end` that no backslash escapes.
    fn escaped_until(&mut self, end: u8) -> Parse<&str> {
        let start = self.cursor.at;
        loop {
            self.cursor.take_while(|byte| byte != end && byte != b'\\');
            let text = self.cursor.since(start);
            match self.cursor.take_char() {
                "" => return Err(Invalid),
                "\\" => drop(self.cursor.take_char()),
                _ => return Ok(text),
            }
        }
    }

    /// `${…}`, from after the brace.
    fn parameter(&mut self, quoted: bool) -> Parse<Expansion> {
        self.cursor.descend()?;
        if matches!(self.cursor.peek(), Some(b' ' | b'\t' | b'\n' | b'|')) {
            // Since Bash 5.3, `${ command; }` runs the command.
            self.cursor.at += 1;
            let body = self.list()?;
            self.cursor.ascend();
            return self.cursor.expect("}").map(|()| Expansion::Output(body));
        }
        let name = self.cursor.eat_any("@ *").unwrap_or_else(|| self.cursor.take_while(is_name)).to_owned();
        self.cursor.eat_any("[@] [*]");
        let operator = self.cursor.eat_any(":- := :? - = ? %% % ## #").filter(|_| !name.is_empty());
        let mut operand = Word::default();
        while !self.cursor.eat("}") {
            match self.cursor.peek().ok_or(Invalid)? {
                b'\'' if quoted && !self.closes_quote_in_braces() => {
                    operand.push_quoted(self.cursor.take_char())
                }
                byte if starts_quoting(byte) => self.quoting(&mut operand, quoted)?,
                _ => operand.push_bare(self.cursor.take_while(|byte| byte != b'}' && !starts_quoting(byte))),
            }
            self.cursor.count_piece();
        }
        self.cursor.ascend();
        Ok(match operator {
            Some(operator) => Expansion::Modified { name, operator, operand },
            None if operand.parts.is_empty() && !name.is_empty() => Expansion::Variable(name),
            None => Expansion::Computed(vec![
                Word::of(Part::expansion(Expansion::Variable(name), true, "")),
                operand,
            ]),
        })
    }

    /// Inside double quotes, a single quote in `${…}` is literal unless it pairs up around plain text.
    fn closes_quote_in_braces(&self) -> bool {
        let mut after = self.cursor.rest().bytes().skip(1);
        after.find(|byte| matches!(byte, b'\'' | b'}' | b'$' | b'`')) == Some(b'\'')
    }
}

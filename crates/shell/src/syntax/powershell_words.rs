//! PowerShell's values: arguments, strings, variables, members and method calls.
//!
//! A method call becomes a command: `[IO.File]::Delete($p)` is `[io.file]::delete $p`, and `$f.Delete()` is
//! `.delete $f`.

use super::cursor::{Invalid, Parse, is_blank, is_name};
use super::powershell::{PowerShell, ends_command};
use super::{Expansion, Node, Part, Simple, Word};

/// Members and calls in one chain; each nests the one before it.
const MAX_MEMBERS: usize = 8;

impl PowerShell<'_> {
    /// One argument of a command.
    pub fn argument(&mut self) -> Parse<Word> {
        self.cursor.count_piece();
        let start = self.cursor.at;
        let mut word = Word::default();
        if self.cursor.sees("~") && self.cursor.peek_at(1).is_none_or(|next| !is_name(next)) {
            self.cursor.at += 1;
            word.parts.push(Part::Home);
        } else if self.cursor.eat_any("– — ―").is_some() {
            // PowerShell takes the dashes of a word processor for hyphens.
            word.push_quoted("-");
        } else if !self.cursor.sees("[") && !self.cursor.sees("{}") {
            let is_group = matches!(self.cursor.peek(), Some(b'(' | b'{'));
            word = self.term()?.unwrap_or_default();
            if is_group {
                return Ok(word);
            }
        }
        while let Some(byte) = self.cursor.peek() {
            match byte {
                b'`' if self.cursor.sees("`\n") || self.cursor.sees("`\r") => break,
                b'`' => word.push_quoted(self.escape()),
                b'\'' | b'"' => self.string(&mut word)?,
                b'$' => self.dollar(&mut word, false)?,
                b'{' if self.cursor.eat("{}") => word.push_quoted("{}"),
                b'@' if self.cursor.sees("@{") => {
                    // The reflog syntax of git, as in `stash@{0}`.
                    word.push_quoted(self.cursor.take_until("}")?);
                    word.push_quoted("}");
                }
                b',' | b'(' | b'{' | b'>' => break,
                _ if is_blank(byte) || ends_command(byte) => break,
                _ => word.push_quoted(self.cursor.take_char()),
            }
        }
        if self.cursor.at == start { Err(Invalid) } else { Ok(word) }
    }

    /// A value with its members and calls, if one starts here.
    pub fn term(&mut self) -> Parse<Option<Word>> {
        self.cursor.count_piece();
        let start = self.cursor.at;
        let mut word = Word::default();
        let what = if self.cursor.eat_any("( @(").is_some() {
            Expansion::Output(self.block(")")?)
        } else if self.cursor.eat("{") {
            Expansion::Block(self.block("}")?)
        } else if self.cursor.eat("@{") {
            self.hash_table()?
        } else if self.cursor.sees("[") {
            return self.typed().map(Some);
        } else if self.cursor.sees("$") {
            self.dollar(&mut word, false)?;
            return self.members(word, start).map(Some);
        } else if ["'", "\"", "@'", "@\""].iter().any(|quote| self.cursor.sees(quote)) {
            self.string(&mut word)?;
            return self.members(word, start).map(Some);
        } else if self.at_splat() {
            self.cursor.take_while(|byte| byte == b'@' || is_name(byte));
            Expansion::Many
        } else {
            return Ok(None);
        };
        self.members(Word::of(Part::expansion(what, false, self.cursor.since(start))), start).map(Some)
    }

    fn at_splat(&self) -> bool {
        let Some(rest) = self.cursor.rest().strip_prefix('@') else { return false };
        let length = rest.bytes().take_while(|&byte| is_name(byte)).count();
        length > 0 && self.cursor.peek_at(length + 1).is_none_or(|next| is_blank(next) || ends_command(next))
    }

    /// A cast, which is dropped, or a static member.
    fn typed(&mut self) -> Parse<Word> {
        let start = self.cursor.at;
        self.cursor.at += self.cursor.bracketed(b'[', b']').ok_or(Invalid)?;
        if !self.cursor.eat("::") {
            self.cursor.descend()?;
            let value = self.term()?.unwrap_or_default();
            self.cursor.ascend();
            return Ok(value);
        }
        self.cursor.take_while(is_name);
        let name = self.cursor.since(start).to_ascii_lowercase().replacen("[system.", "[", 1);
        let what = if self.cursor.eat("(") {
            self.call(name, None, start)?
        } else {
            Expansion::Computed(Vec::new())
        };
        self.members(Word::of(Part::expansion(what, false, self.cursor.since(start))), start)
    }

    fn members(&mut self, mut value: Word, start: usize) -> Parse<Word> {
        for _ in 0..MAX_MEMBERS {
            let what = if self.cursor.sees("[") {
                let index_start = self.cursor.at;
                self.cursor.at += self.cursor.bracketed(b'[', b']').ok_or(Invalid)?;
                // An index that runs commands is not parsed.
                (!self.cursor.since(index_start).contains('(')).then_some(()).ok_or(Invalid)?;
                Expansion::Computed(vec![value])
            } else if self.cursor.sees(".") && self.cursor.peek_at(1).is_some_and(is_name) {
                self.cursor.at += 1;
                let member = self.cursor.take_while(is_name).to_ascii_lowercase();
                match member.as_str() {
                    _ if self.cursor.eat("(") => self.call(format!(".{member}"), Some(value), start)?,
                    "fullname" | "path" | "pspath" => continue,
                    _ => Expansion::Computed(vec![value]),
                }
            } else {
                return Ok(value);
            };
            value = Word::of(Part::expansion(what, false, self.cursor.since(start)));
            self.cursor.count_piece();
        }
        Err(Invalid)
    }

    /// A method call, from after its opening bracket.
    fn call(&mut self, name: String, receiver: Option<Word>, start: usize) -> Parse<Expansion> {
        let arguments_start = self.cursor.at;
        let arguments = Expansion::Output(self.block(")")?);
        let mut words = vec![Word::of(Part::Quoted(name))];
        words.extend(receiver);
        words.push(Word::of(Part::expansion(arguments, false, self.cursor.since(arguments_start))));
        let source = self.cursor.since(start).to_owned();
        Ok(Expansion::Output(Node::Simple(Simple { words, source, ..Simple::default() })))
    }

    fn hash_table(&mut self) -> Parse<Expansion> {
        let mut values = Vec::new();
        while self.skip_separators() && !self.cursor.sees("}") {
            self.cursor.take_while(|byte| !b"=}(\n".contains(&byte));
            self.cursor.expect("=")?;
            self.skip_lines();
            values.push(Word::of(Part::expansion(Expansion::Output(self.statement()?), true, "")));
        }
        self.cursor.expect("}").map(|()| Expansion::Computed(values))
    }

    fn string(&mut self, word: &mut Word) -> Parse<()> {
        word.push_quoted("");
        if self.cursor.eat("@'") {
            word.push_quoted(self.cursor.take_until("\n'@")?.trim_start_matches(['\r', '\n']));
            return Ok(());
        }
        if self.cursor.eat("'") {
            word.push_quoted(self.cursor.take_until("'")?);
            while self.cursor.eat("'") {
                word.push_quoted("'");
                word.push_quoted(self.cursor.take_until("'")?);
            }
            return Ok(());
        }
        let end = if self.cursor.eat_any("@\" \"") == Some("\"") { "\"" } else { "\n\"@" };
        loop {
            match self.cursor.peek().ok_or(Invalid)? {
                b'"' if end == "\"" && self.cursor.eat("\"\"") => word.push_quoted("\""),
                _ if self.cursor.eat(end) => return Ok(()),
                b'`' => word.push_quoted(self.escape()),
                b'$' => self.dollar(word, true)?,
                _ => word.push_quoted(self.cursor.take_char()),
            }
        }
    }

    fn escape(&mut self) -> &str {
        self.cursor.at += 1;
        match self.cursor.take_char() {
            "n" => "\n",
            "t" => "\t",
            other => other,
        }
    }

    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parse<()> {
        let start = self.cursor.at;
        self.cursor.at += 1;
        let what = if self.cursor.eat("(") {
            Expansion::Output(self.block(")")?)
        } else {
            let name = match self.cursor.eat("{") {
                true => self.cursor.take_until("}")?,
                false => self.cursor.take_while(|byte| is_name(byte) || byte == b':'),
            };
            if name.is_empty() {
                word.push_quoted("$");
                return Ok(());
            }
            Expansion::Variable(name.to_ascii_lowercase())
        };
        word.push_expansion(what, quoted, start, &mut self.cursor);
        Ok(())
    }
}

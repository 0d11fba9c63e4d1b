//! PowerShell's statements, pipelines and expressions. Operators are skipped: only what runs is kept.

use std::rc::Rc;

use super::cursor::{Cursor, Invalid, Parse, is_blank, is_name};
use super::{Assignment, Expansion, Link, Node, Part, Redirect, Simple, Word};

/// The first statement and its length.
pub fn first_statement(cursor: Cursor) -> Parse<Option<(Node, usize)>> {
    let mut parser = PowerShell { cursor };
    parser.skip_separators().then(|| Ok((parser.statement()?, parser.cursor.at))).transpose()
}

pub struct PowerShell<'a> {
    pub cursor: Cursor<'a>,
}

/// Whether this byte ends a command or an expression.
pub fn ends_command(byte: u8) -> bool {
    matches!(byte, b'\n' | b';' | b'|' | b'&' | b')' | b'}')
}

fn is_block(node: &Node) -> bool {
    matches!(node, Node::Expression(words) if matches!(&words[..], [word]
        if matches!(&word.parts[..], [Part::Expansion { what, .. }] if matches!(**what, Expansion::Block(_)))))
}

impl PowerShell<'_> {
    /// Statements up to `close`, from after the opening bracket.
    pub fn block(&mut self, close: &str) -> Parse<Node> {
        let mut statements = Vec::new();
        while self.skip_separators() && !self.cursor.sees(close) {
            statements.push(self.statement()?);
        }
        self.cursor.expect(close).map(|()| Node::Sequence(statements))
    }

    pub fn statement(&mut self) -> Parse<Node> {
        self.cursor.descend()?;
        self.cursor.count_piece();
        let keyword =
            self.cursor.peek_while(|byte| is_name(byte) || matches!(byte, b'-' | b'.' | b'\\' | b'/'));
        let rest: Option<fn(&mut Self) -> Parse<Node>> = match keyword.to_ascii_lowercase().as_str() {
            "function" | "filter" => Some(Self::function),
            "foreach" => Some(Self::foreach),
            "if" | "elseif" | "else" | "while" | "for" | "do" | "until" | "switch" | "default" | "try"
            | "catch" | "finally" | "trap" | "param" | "begin" | "process" | "end" => Some(Self::clauses),
            "return" | "throw" => Some(Self::returned),
            _ => None,
        };
        self.cursor.at += rest.map_or(0, |_| keyword.len());
        let statement = rest.unwrap_or(Self::chain)(self)?;
        self.cursor.ascend();
        Ok(statement)
    }

    fn returned(&mut self) -> Parse<Node> {
        if self.skip_blanks().is_none_or(ends_command) {
            Ok(Node::Sequence(Vec::new()))
        } else {
            self.chain()
        }
    }

    fn function(&mut self) -> Parse<Node> {
        self.skip_blanks();
        let name = self.cursor.take_while(|byte| !byte.is_ascii_whitespace() && !b"({".contains(&byte));
        Ok(Node::Function { name: name.to_ascii_lowercase(), body: Rc::new(self.clauses()?) })
    }

    fn foreach(&mut self) -> Parse<Node> {
        self.skip_lines();
        self.cursor.expect("(")?;
        self.skip_lines();
        self.cursor.expect("$")?;
        let name = self.cursor.take_while(is_name).to_ascii_lowercase();
        self.skip_lines();
        self.cursor.take_while(is_name);
        let start = self.cursor.at;
        let items = Expansion::Output(self.block(")")?);
        let items = vec![Word::of(Part::expansion(items, false, self.cursor.since(start)))];
        Ok(Node::For { name, items, body: Box::new(self.clauses()?) })
    }

    /// What follows a keyword: a condition, types or flags, and one block.
    fn clauses(&mut self) -> Parse<Node> {
        let mut parts = Vec::new();
        loop {
            self.skip_lines();
            if self.cursor.eat("(") {
                parts.push(self.block(")")?);
            } else if self.cursor.eat("{") {
                parts.push(self.block("}")?.optional());
                return Ok(Node::Sequence(parts));
            } else if parts.is_empty() && self.cursor.sees("[") {
                self.cursor.at += self.cursor.bracketed(b'[', b']').ok_or(Invalid)?;
                self.cursor.eat(",");
            } else if parts.is_empty() && self.cursor.eat("-") {
                self.cursor.take_while(is_name);
            } else {
                return Ok(Node::Sequence(parts));
            }
        }
    }

    fn chain(&mut self) -> Parse<Node> {
        let mut links = vec![(Link::And, self.pipeline()?)];
        while let Some(link) = self.cursor.eat_any("&& ||") {
            self.skip_lines();
            links.push((if link == "&&" { Link::And } else { Link::Or }, self.pipeline()?));
        }
        let node = Node::chain(links);
        Ok(if self.cursor.eat("&") { Node::Background(Box::new(node)) } else { node })
    }

    fn pipeline(&mut self) -> Parse<Node> {
        let mut stages = vec![self.stage()?];
        loop {
            // A pipe may also start the next line.
            let gap = self.cursor.peek_while(|byte| byte.is_ascii_whitespace()).len();
            if self.cursor.peek_at(gap) != Some(b'|') || self.cursor.peek_at(gap + 1) == Some(b'|') {
                return Ok(Node::pipeline(stages));
            }
            self.cursor.at += gap + 1;
            self.skip_lines();
            stages.push(self.stage()?);
        }
    }

    fn stage(&mut self) -> Parse<Node> {
        let first = self.skip_blanks().ok_or(Invalid)?;
        let number = self.cursor.peek_while(|byte| is_name(byte) || byte == b'.');
        let is_number = first.is_ascii_digit() && !number.to_ascii_lowercase().starts_with("7z");
        if is_number || b"$\"'([{@-!+,".contains(&first) { self.expression() } else { self.command() }
    }

    fn command(&mut self) -> Parse<Node> {
        let start = self.cursor.at;
        let mut simple = Simple::default();
        if self.cursor.sees(". ") || self.cursor.sees("&") {
            self.cursor.at += 1;
        }
        let mut listed = false;
        while self.skip_blanks().is_some_and(|byte| !ends_command(byte)) {
            if self.cursor.eat(",") {
                self.skip_lines();
                listed = true;
            } else if !self.cursor.eat("--% ") && !self.redirect(&mut simple.redirects)? {
                simple.words.push(Word { listed, ..self.argument()? });
                listed = false;
            }
        }
        simple.source = self.cursor.since(start).trim_end().to_owned();
        if simple.words.is_empty() { Err(Invalid) } else { Ok(Node::Simple(simple)) }
    }

    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parse<bool> {
        let stream = usize::from(matches!(self.cursor.peek(), Some(b'1'..=b'6' | b'*')));
        if self.cursor.peek_at(stream) != Some(b'>') {
            return Ok(false);
        }
        self.cursor.at += stream + 1;
        if self.cursor.eat_any("&1 &2").is_none() {
            let appends = self.cursor.eat(">");
            self.skip_blanks();
            redirects.push(Redirect::Output { target: self.argument()?, appends });
        }
        Ok(true)
    }

    fn expression(&mut self) -> Parse<Node> {
        let start = self.cursor.at;
        let (mut terms, mut redirects) = (Vec::<Word>::new(), Vec::new());
        let (mut joins, mut computes) = (false, false);
        while let Some(byte) = self.skip_blanks().filter(|&byte| !ends_command(byte)) {
            if self.redirect(&mut redirects)? {
                continue;
            }
            if let Some(operator) = self.cursor.eat_any("= += -= *= /= ??=") {
                return self.assignment(terms, operator != "=");
            }
            if let Some(term) = self.term()? {
                match terms.last_mut() {
                    Some(last) if joins => last.parts.extend(term.parts),
                    _ => terms.push(term),
                }
                joins = false;
            } else if !self.cursor.eat("++") {
                self.cursor.take_char();
                let name = self.cursor.take_while(|next| is_name(next) && (byte == b'-' || is_name(byte)));
                joins = byte == b'+';
                computes |= !matches!(byte, b'+' | b',');
                if !is_name(byte) && (byte != b'-' || !name.is_empty()) {
                    self.skip_lines();
                }
            }
        }
        if self.cursor.at == start {
            return Err(Invalid);
        }
        if computes {
            terms =
                vec![Word::of(Part::expansion(Expansion::Computed(terms), true, self.cursor.since(start)))];
        }
        let node = Node::Expression(terms);
        Ok(if redirects.is_empty() { node } else { Node::Redirected(Box::new(node), redirects) })
    }

    fn assignment(&mut self, targets: Vec<Word>, appends: bool) -> Parse<Node> {
        self.skip_lines();
        let start = self.cursor.at;
        let value = self.statement()?;
        let name = match targets.last().and_then(|target| target.parts.last()) {
            Some(Part::Expansion { what, .. }) if let Expansion::Variable(name) = &**what => name.clone(),
            _ => String::new(),
        };
        // A script block in a plain variable runs only where the variable is used.
        if is_block(&value) && !name.is_empty() && !name.contains(':') {
            return Ok(Node::Function { name: format!("${name}"), body: Rc::new(value) });
        }
        let values =
            vec![Word::of(Part::expansion(Expansion::Output(value), false, self.cursor.since(start)))];
        let assignments = vec![Assignment { name, values, is_list: true, appends }];
        let assignment = Node::Simple(Simple { assignments, ..Simple::default() });
        Ok(Node::Sequence(vec![Node::Expression(targets), assignment]))
    }

    /// Skips blanks, continued lines and comments, and shows the next byte.
    pub fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            self.cursor.take_while(is_blank);
            if self.cursor.eat("<#") {
                if self.cursor.take_until("#>").is_err() {
                    self.cursor.take_while(|_| true);
                }
            } else if self.cursor.sees("#") {
                self.cursor.take_line();
            } else if self.cursor.eat_any("`\n `\r\n").is_none() {
                return self.cursor.peek();
            }
        }
    }

    pub fn skip_lines(&mut self) {
        while self.skip_blanks() == Some(b'\n') {
            self.cursor.at += 1;
        }
    }

    /// False at the end of the text.
    pub fn skip_separators(&mut self) -> bool {
        while matches!(self.skip_blanks(), Some(b'\n' | b';')) {
            self.cursor.at += 1;
        }
        self.cursor.peek().is_some()
    }
}

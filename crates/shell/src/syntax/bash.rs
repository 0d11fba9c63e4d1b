//! Bash's grammar: lists, compound commands, redirections and heredocs.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use super::bash_words::is_operator;
use super::cursor::{Cursor, Invalid, Parse, is_blank, is_name};
use super::{Assignment, Expansion, Link, Node, Part, Redirect, Simple, Word};

/// From this many words on, the plain words of an `echo` are kept as one.
const MANY_WORDS: usize = 1000;

/// The first statement and its length. One with a heredoc takes in all that stands before the body.
pub fn first_statement(cursor: Cursor) -> Parse<Option<(Node, usize)>> {
    let mut parser = Bash::new(cursor);
    let mut statements = Vec::new();
    parser.skip_lines()?;
    while parser.cursor.peek().is_some() && (statements.is_empty() || !parser.heredocs.is_empty()) {
        statements.push(parser.statement()?);
        parser.skip_lines()?;
    }
    Ok((!statements.is_empty()).then(|| (Node::sequence(statements), parser.cursor.at)))
}

pub struct Bash<'a> {
    pub cursor: Cursor<'a>,
    /// Heredocs whose bodies start after the next line feed.
    heredocs: Vec<Heredoc>,
    in_substitution: bool,
}

struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<Word>>,
}

impl<'a> Bash<'a> {
    pub fn new(cursor: Cursor<'a>) -> Self {
        Self { cursor, heredocs: Vec::new(), in_substitution: false }
    }

    /// The commands of `$(…)` or `<(…)`, from after the opening bracket.
    pub fn substitution(&mut self) -> Parse<Node> {
        let outer = (mem::take(&mut self.heredocs), mem::replace(&mut self.in_substitution, true));
        let body = self.list()?;
        self.cursor.expect(")")?;
        let unfinished = mem::replace(&mut self.heredocs, outer.0);
        self.heredocs.extend(unfinished);
        self.in_substitution = outer.1;
        Ok(body)
    }

    /// Statements, up to whatever closes them.
    pub fn list(&mut self) -> Parse<Node> {
        self.cursor.descend()?;
        let mut statements = Vec::new();
        loop {
            self.skip_lines()?;
            if self.at_list_end() {
                self.cursor.ascend();
                return Ok(Node::sequence(statements));
            }
            statements.push(self.statement()?);
        }
    }

    fn at_list_end(&self) -> bool {
        matches!(self.cursor.peek(), None | Some(b')'))
            || self.cursor.sees(";;")
            || self.cursor.sees(";&")
            || matches!(self.keyword(), "}" | "then" | "elif" | "else" | "fi" | "do" | "done" | "esac")
    }

    fn statement(&mut self) -> Parse<Node> {
        let mut links = vec![(Link::And, self.pipeline()?)];
        while let Some(link) = self.cursor.eat_any("&& ||") {
            self.skip_lines()?;
            links.push((if link == "&&" { Link::And } else { Link::Or }, self.pipeline()?));
        }
        let node = Node::chain(links);
        if self.cursor.eat("&") {
            return Ok(Node::Background(Box::new(node)));
        }
        let ended = self.at_list_end() || self.cursor.sees("\n") || self.cursor.eat(";");
        ended.then_some(node).ok_or(Invalid)
    }

    fn pipeline(&mut self) -> Parse<Node> {
        let mut stages = vec![self.command()?];
        while !self.cursor.sees("||") && self.cursor.eat_any("|& |").is_some() {
            self.skip_lines()?;
            stages.push(self.command()?);
        }
        Ok(Node::pipeline(stages))
    }

    fn command(&mut self) -> Parse<Node> {
        self.cursor.count_piece();
        self.skip_blanks();
        while self.eat_keyword("!") || self.eat_time_before_compound() {}
        if self.eat_keyword("coproc") {
            self.cursor.descend()?;
            let command = self.command()?;
            self.cursor.ascend();
            return Ok(Node::Background(Box::new(command)));
        }
        let Some(node) = self.compound()? else { return self.simple() };
        let mut redirects = Vec::new();
        while self.redirect(&mut redirects)? {}
        Ok(if redirects.is_empty() { node } else { Node::Redirected(Box::new(node), redirects) })
    }

    /// Before a simple command, `time` is read as the wrapper of that name.
    fn eat_time_before_compound(&mut self) -> bool {
        let start = self.cursor.at;
        if !self.eat_keyword("time") {
            return false;
        }
        self.eat_keyword("-p");
        let compound = self.cursor.sees("(")
            || matches!(self.keyword(), "{" | "!" | "[[" | "for" | "while" | "until" | "if" | "case");
        if !compound {
            self.cursor.at = start;
        }
        compound
    }

    fn compound(&mut self) -> Parse<Option<Node>> {
        if let Some(arithmetic) = self.arithmetic()? {
            return Ok(Some(Node::Expression(vec![arithmetic])));
        }
        if self.cursor.eat("(") {
            let body = self.list()?;
            return self.cursor.expect(")").map(|()| Some(Node::Subshell(Box::new(body))));
        }
        let keyword = self.keyword();
        let rest: fn(&mut Self) -> Parse<Node> = match keyword {
            "{" => |parser| parser.list_until("}"),
            "if" => Self::conditional,
            "while" | "until" => |parser| {
                Ok(Node::Sequence(vec![parser.list()?, Node::Repeated(Box::new(parser.loop_body()?))]))
            },
            "for" | "select" => Self::for_loop,
            "case" => Self::case,
            "[[" => Self::test,
            "function" => |parser| {
                let name = parser.cursor.take_while(|byte| !is_operator(byte));
                parser.function(name)
            },
            _ => return Ok(None),
        };
        self.eat_keyword(keyword);
        rest(self).map(Some)
    }

    fn list_until(&mut self, keyword: &str) -> Parse<Node> {
        let list = self.list()?;
        self.eat_keyword(keyword).then_some(list).ok_or(Invalid)
    }

    fn conditional(&mut self) -> Parse<Node> {
        let mut parts = vec![self.list_until("then")?, self.list()?.optional()];
        while self.eat_keyword("elif") {
            parts.extend([self.list_until("then")?.optional(), self.list()?.optional()]);
        }
        if self.eat_keyword("else") {
            parts.push(self.list()?.optional());
        }
        self.eat_keyword("fi").then_some(Node::Sequence(parts)).ok_or(Invalid)
    }

    fn loop_body(&mut self) -> Parse<Node> {
        self.skip_blanks();
        self.cursor.eat(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        if self.eat_keyword("do") { self.list_until("done") } else { Err(Invalid) }
    }

    fn for_loop(&mut self) -> Parse<Node> {
        if let Some(header) = self.arithmetic()? {
            return Ok(Node::Sequence(vec![
                Node::Expression(vec![header]),
                Node::Repeated(Box::new(self.loop_body()?)),
            ]));
        }
        let name = self.cursor.take_while(is_name).to_owned();
        self.skip_lines()?;
        let mut items = Vec::new();
        if self.eat_keyword("in") {
            while let Some(item) = self.word()? {
                items.push(item);
            }
        } else {
            items.push(Word::of(Part::expansion(Expansion::Variable("@".into()), true, "$@")));
        }
        Ok(Node::For { name, items, body: Box::new(self.loop_body()?) })
    }

    fn case(&mut self) -> Parse<Node> {
        let subject = self.word()?.ok_or(Invalid)?;
        let (mut arms, mut falls_through) = (Vec::new(), false);
        self.skip_lines()?;
        self.eat_keyword("in").then_some(()).ok_or(Invalid)?;
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(Node::Case { subject, arms, falls_through });
            }
            self.cursor.eat("(");
            let mut patterns = vec![self.word()?.ok_or(Invalid)?];
            while self.cursor.eat("|") {
                patterns.push(self.word()?.ok_or(Invalid)?);
            }
            self.cursor.expect(")")?;
            arms.push((patterns, self.list()?));
            falls_through |= self.cursor.eat_any(";;& ;; ;&").is_some_and(|end| end != ";;");
        }
    }

    fn test(&mut self) -> Parse<Node> {
        let mut words = Vec::new();
        while !self.eat_keyword("]]") {
            match self.word()? {
                Some(word) => words.push(word),
                // Here an operator compares, groups or belongs to a regular expression.
                None if self.cursor.take_while(|byte| b"()<>|&;#\n".contains(&byte)).is_empty() => {
                    return Err(Invalid);
                }
                None => self.skip_blanks(),
            }
        }
        Ok(Node::Expression(words))
    }

    /// A definition, from after the name.
    fn function(&mut self, name: &str) -> Parse<Node> {
        self.skip_blanks();
        if self.cursor.eat("(") {
            self.skip_blanks();
            self.cursor.expect(")")?;
        }
        self.skip_lines()?;
        self.cursor.descend()?;
        let body = Rc::new(self.command()?);
        self.cursor.ascend();
        Ok(Node::Function { name: name.to_owned(), body })
    }

    fn simple(&mut self) -> Parse<Node> {
        if self.at_list_end() {
            return Err(Invalid);
        }
        let start = self.cursor.at;
        let mut simple = Simple::default();
        loop {
            if self.redirect(&mut simple.redirects)? {
                continue;
            }
            if simple.words.is_empty() || simple.declares {
                if let Some(assignment) = self.assignment()? {
                    simple.assignments.push(assignment);
                    continue;
                }
                simple.declares |=
                    matches!(self.keyword(), "export" | "local" | "declare" | "readonly" | "typeset");
            }
            let is_long_echo =
                simple.words.len() > MANY_WORDS && self.cursor.since(start).starts_with("echo ");
            let Some(word) = (if is_long_echo { self.plain_words() } else { self.word() })? else { break };
            simple.words.push(word);
        }
        let source = self.cursor.since(start).trim_end();
        if self.cursor.sees("(") && simple.words.len() == 1 {
            return self.function(source);
        }
        simple.source = source.to_owned();
        if source.is_empty() { Err(Invalid) } else { Ok(Node::Simple(simple)) }
    }

    fn assignment(&mut self) -> Parse<Option<Assignment>> {
        let start = self.cursor.at;
        let name = self.cursor.take_while(is_name);
        let subscript = self.cursor.sees("[").then(|| self.cursor.bracketed(b'[', b']')).flatten();
        let subscript = &self.cursor.rest()[..subscript.unwrap_or(0)];
        self.cursor.at += subscript.len();
        let named = name.starts_with(|first: char| !first.is_ascii_digit());
        let Some(operator) = self.cursor.eat_any("= +=").filter(|_| named) else {
            self.cursor.at = start;
            return Ok(None);
        };
        self.cursor.count_piece();
        let is_list = self.cursor.eat("(");
        let mut values = Vec::new();
        if is_list {
            while let Some(value) = self.skip_lines().and_then(|()| self.word())? {
                values.push(value);
            }
            self.cursor.expect(")")?;
        } else {
            values.push(self.word_here()?);
        }
        if !subscript.is_empty() {
            values.push(self.embedded_text(subscript)?);
            values =
                vec![Word::of(Part::expansion(Expansion::Computed(values), true, self.cursor.since(start)))];
        }
        Ok(Some(Assignment { name: name.to_owned(), values, is_list, appends: operator == "+=" }))
    }

    /// Parses a redirection if one stands here. One that only copies a descriptor adds nothing.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parse<bool> {
        self.skip_blanks();
        let start = self.cursor.at;
        let descriptor = self.cursor.take_while(|byte| byte.is_ascii_digit());
        let may_start =
            matches!(self.cursor.peek(), Some(b'<' | b'>' | b'&')) && self.cursor.peek_at(1) != Some(b'(');
        let operator =
            may_start.then(|| self.cursor.eat_any("&>> &> <<< <<- << <& <> < >> >| >& >")).flatten();
        let Some(operator) = operator else {
            self.cursor.at = start;
            return Ok(false);
        };
        self.skip_blanks();
        let word_start = self.cursor.at;
        let mut word = self.word()?.ok_or(Invalid)?;
        let source = self.cursor.since(word_start).trim_end();
        let names_descriptor =
            source.starts_with(['$', '"']) || source.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-'));
        redirects.push(match operator {
            "<&" => return Ok(true),
            ">&" if names_descriptor || !descriptor.is_empty() => return Ok(true),
            "<" => Redirect::Input(word),
            "<<<" => {
                word.push_quoted("\n");
                Redirect::Text(Rc::new(word.into()))
            }
            "<<" | "<<-" => self.open_heredoc(&word, !source.contains(['\'', '"', '\\']), operator == "<<-"),
            _ => Redirect::Output { target: word, appends: matches!(operator, ">>" | "&>>" | "<>") },
        });
        Ok(true)
    }

    fn open_heredoc(&mut self, word: &Word, expands: bool, strips_tabs: bool) -> Redirect {
        let texts = word.parts.iter().map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) | Part::Expansion { source: text, .. } => text.as_str(),
            Part::Home => "~",
        });
        let body = Rc::new(OnceCell::new());
        self.heredocs.push(Heredoc { delimiter: texts.collect(), strips_tabs, expands, body: body.clone() });
        Redirect::Text(body)
    }

    fn read_heredoc(&mut self, heredoc: &Heredoc) -> Parse<()> {
        let mut text = String::new();
        while self.cursor.peek().is_some() {
            self.cursor.take_while(|byte| heredoc.strips_tabs && byte == b'\t');
            if self.in_substitution
                && self
                    .cursor
                    .rest()
                    .strip_prefix(&heredoc.delimiter)
                    .is_some_and(|rest| rest.starts_with(')'))
            {
                self.cursor.at += heredoc.delimiter.len();
                break;
            }
            let line = self.cursor.take_line();
            self.cursor.eat("\n");
            if line.strip_suffix('\r').unwrap_or(line) == heredoc.delimiter {
                break;
            }
            text.extend([line, "\n"]);
        }
        let body = if heredoc.expands { self.embedded_text(&text)? } else { Word::of(Part::Quoted(text)) };
        heredoc.body.get_or_init(|| body);
        Ok(())
    }

    /// The start of the word here: enough to tell whether it is a reserved one.
    fn keyword(&self) -> &'a str {
        self.cursor.peek_while(|byte| !is_operator(byte))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let seen = self.cursor.sees(keyword) && self.cursor.peek_at(keyword.len()).is_none_or(is_operator);
        if seen {
            self.cursor.at += keyword.len();
            self.skip_blanks();
        }
        seen
    }

    /// Skips blanks, continued lines and a comment.
    pub fn skip_blanks(&mut self) {
        while !self.cursor.take_while(is_blank).is_empty()
            || self.cursor.eat("\\\n")
            || self.cursor.eat("\\\r\n")
        {}
        if self.cursor.sees("#") {
            self.cursor.take_line();
        }
    }

    fn skip_lines(&mut self) -> Parse<()> {
        self.skip_blanks();
        while self.cursor.eat("\n") {
            mem::take(&mut self.heredocs).iter().try_for_each(|heredoc| self.read_heredoc(heredoc))?;
            self.skip_blanks();
        }
        Ok(())
    }
}

//! One syntax tree for Bash, PowerShell and cmd.exe.
//!
//! The parsers never backtrack and refuse deep nesting, so their time is linear and their stack is bounded.

mod bash;
mod bash_words;
mod cursor;
mod flat;
mod powershell;
mod powershell_words;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub use cursor::MAX_PIECES;
use cursor::{Cursor, Invalid};

/// Past this many parts of a document, its variables stay text. A shell that is given the text still expands them.
const MANY_PARTS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Bash,
    PowerShell,
    Cmd,
}

/// Parses a statement at a time, so that a long text never has its whole tree in memory.
pub struct Statements<'a> {
    rest: &'a str,
    language: Language,
    /// If not, the text is only roughly split from the first bad statement on.
    pub well_formed: bool,
}

pub struct Statement<'a> {
    /// Incomplete if it has more than [`MAX_PIECES`].
    pub tree: Node,
    pub source: &'a str,
    /// How many commands and parts of words it has.
    pub pieces: usize,
}

impl<'a> Statements<'a> {
    pub fn of(text: &'a str, language: Language) -> Self {
        Self { rest: text, language, well_formed: true }
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Statement<'a>> {
        let pieces = Cell::new(0);
        let cursor = Cursor::new(self.rest, &pieces);
        let parsed = match self.language {
            Language::Bash if self.well_formed => bash::first_statement(cursor),
            Language::PowerShell if self.well_formed => powershell::first_statement(cursor),
            language => Ok(flat::first_statement(cursor, language)),
        };
        let (tree, length) = match parsed {
            _ if pieces.get() > MAX_PIECES => (Node::Sequence(Vec::new()), self.rest.len()),
            Ok(found) => found?,
            Err(Invalid) => {
                self.well_formed = false;
                return self.next();
            }
        };
        let source;
        (source, self.rest) = self.rest.split_at(length);
        Some(Statement { tree, source, pieces: pieces.get() })
    }
}

pub enum Node {
    Simple(Simple),
    Pipeline(Vec<Node>),
    /// Pipelines joined by `&&` and `||`. The first link is `And`.
    Chain(Vec<(Link, Node)>),
    Sequence(Vec<Node>),
    Background(Box<Node>),
    Subshell(Box<Node>),
    Redirected(Box<Node>, Vec<Redirect>),
    /// May not run.
    Optional(Box<Node>),
    /// May run any number of times.
    Repeated(Box<Node>),
    For {
        name: String,
        items: Vec<Word>,
        body: Box<Node>,
    },
    /// Each arm has its patterns and its body.
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, Node)>,
        falls_through: bool,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    /// Words that are expanded and run no program: a test, arithmetic, a PowerShell value.
    Expression(Vec<Word>),
}

impl Node {
    fn optional(self) -> Self {
        Self::Optional(Box::new(self))
    }

    fn sequence(mut statements: Vec<Self>) -> Self {
        if statements.len() == 1 { statements.remove(0) } else { Self::Sequence(statements) }
    }

    fn pipeline(mut stages: Vec<Self>) -> Self {
        if stages.len() == 1 { stages.remove(0) } else { Self::Pipeline(stages) }
    }

    fn chain(mut links: Vec<(Link, Self)>) -> Self {
        if links.len() == 1 { links.remove(0).1 } else { Self::Chain(links) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
}

#[derive(Default)]
pub struct Simple {
    pub assignments: Vec<Assignment>,
    /// The assignments follow `export` or its like, and so outlast the command.
    pub declares: bool,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    pub source: String,
}

pub struct Assignment {
    pub name: String,
    pub values: Vec<Word>,
    /// The values are expanded as arguments are: an array.
    pub is_list: bool,
    pub appends: bool,
}

pub enum Redirect {
    Input(Word),
    /// A heredoc or a here-string. A heredoc's body is parsed after the line that opens it.
    Text(Rc<OnceCell<Word>>),
    Output {
        target: Word,
        appends: bool,
    },
}

#[derive(Default)]
pub struct Word {
    pub parts: Vec<Part>,
    /// A comma joins it to the PowerShell argument before it.
    pub listed: bool,
}

impl Word {
    fn of(part: Part) -> Self {
        Self { parts: vec![part], listed: false }
    }

    /// Adds the expansion that runs from `start` to the cursor.
    fn push_expansion(&mut self, what: Expansion, quoted: bool, start: usize, cursor: &mut Cursor) {
        if quoted && self.parts.len() > MANY_PARTS && matches!(what, Expansion::Variable(_)) {
            return self.push_quoted(cursor.since(start));
        }
        self.parts.push(Part::expansion(what, quoted, cursor.since(start)));
        cursor.count_piece();
    }

    fn push_bare(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Bare(last)) => last.push_str(text),
            None => *self = Self::of(Part::Bare(text.to_owned())),
            _ => self.parts.push(Part::Bare(text.to_owned())),
        }
    }

    fn push_quoted(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Quoted(last)) => last.push_str(text),
            None => *self = Self::of(Part::Quoted(text.to_owned())),
            _ => self.parts.push(Part::Quoted(text.to_owned())),
        }
    }
}

pub enum Part {
    /// Text in which globs and braces are active.
    Bare(String),
    Quoted(String),
    Home,
    Expansion {
        what: Box<Expansion>,
        quoted: bool,
        source: String,
    },
}

impl Part {
    fn expansion(what: Expansion, quoted: bool, source: &str) -> Self {
        Self::Expansion { what: Box::new(what), quoted, source: source.to_owned() }
    }
}

pub enum Expansion {
    Variable(String),
    /// `${name:-word}`, `${name%word}` and their like.
    Modified {
        name: String,
        operator: &'static str,
        operand: Word,
    },
    /// The output of commands.
    Output(Node),
    /// `<(…)`: a file that holds the output of commands.
    Process(Node),
    /// A PowerShell script block.
    Block(Node),
    /// A value that isn't worked out, made from these words.
    Computed(Vec<Word>),
    /// Any number of paths: an extended glob, a splat, the variable of a cmd.exe loop.
    Many,
}

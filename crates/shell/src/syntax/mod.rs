//! One syntax tree for Bash, PowerShell and cmd.exe.
//!
//! The parsers never backtrack and refuse deep nesting, so their time is linear and their stack is bounded.

mod bash;
mod bash_words;
mod cursor;
mod flat;
mod powershell;
mod powershell_words;

use std::cell::OnceCell;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Bash,
    PowerShell,
    Cmd,
}

pub struct Parsed {
    pub tree: Node,
    /// If not, the tree ends with a rough split of the text from the first bad statement on.
    pub well_formed: bool,
}

pub fn parse(text: &str, language: Language) -> Parsed {
    let (mut statements, stopped_at) = match language {
        Language::Bash => bash::parse(text),
        Language::PowerShell => powershell::parse(text),
        Language::Cmd => (flat::split(text, language), None),
    };
    if let Some(offset) = stopped_at {
        statements.extend(flat::split(&text[offset..], language));
    }
    Parsed { tree: Node::Sequence(statements), well_formed: stopped_at.is_none() }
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

//! Walks a syntax tree as the shell would, without running anything, and fills in the [`Analysis`].

mod builtins;
mod commands;
mod expand;
mod scope;

use std::collections::BTreeSet;
use std::mem;
use std::path::Path;
use std::rc::Rc;

use crate::disk::{Disk, LOOKUP_COST};
use crate::syntax::{Language, Link, MAX_PIECES, Node, Statement, Statements, Word};
use crate::value::{Origin, Place, Stream, Value};
use crate::{Analysis, Command, Context, Destruction, Dialect, Family, Loss, glob};
use scope::{Mark, Scope};

/// Work is counted in bytes of text made, and this much more for each word.
const WORD_COST: usize = 24;
/// The work of parsing and holding a command or a part of a word.
const PIECE_COST: usize = 24;
/// The work of running a command, besides that of its words.
const COMMAND_COST: usize = 64;
/// What a call may take, which bounds its time and memory. One that needs more counts as destructive.
const MAX_WORK: usize = 24 << 20;
/// Past this, a loop's body is read once, not once for each item, and so is a statement that is repeated.
const UNROLLING_WORK: usize = 1 << 20;
/// How many statements are remembered for that.
const MAX_REMEMBERED: usize = 256;
const MAX_DEPTH: usize = 200;

pub fn analyze(text: &str, context: &Context) -> Analysis {
    let language = match context.dialect {
        Dialect::Bash => Language::Bash,
        Dialect::PowerShell => Language::PowerShell,
    };
    let mut shell = Interpreter {
        analysis: Analysis { understood: true, read_only: true, ..Analysis::default() },
        home: context.home,
        frame: Frame::new(language, Place::Local(context.cwd.into())),
        scope: Scope::default(),
        disk: Disk::default(),
        commands: Vec::new(),
        running: Vec::new(),
        locals: Vec::new(),
        traps: Vec::new(),
        reported: BTreeSet::new(),
        dynamic: false,
        depth: 0,
        work: 0,
        held: 0,
    };
    shell.subshell(|shell| shell.evaluate_text(text, &Stream::Empty));
    shell.finish(text, context)
}

struct Interpreter<'a> {
    analysis: Analysis,
    home: Option<&'a Path>,
    frame: Frame,
    scope: Scope,
    disk: Disk,
    /// The commands so far of the innermost wrapper.
    commands: Vec<Command>,
    /// The functions and scripts that are being read, so that recursion ends.
    running: Vec<String>,
    /// What the `local` variables of those functions hide.
    locals: Vec<(String, Option<Rc<[Value]>>)>,
    traps: Vec<String>,
    /// The destructions so far, so that a loop reports each once.
    reported: BTreeSet<String>,
    /// There is a substitution or a heredoc.
    dynamic: bool,
    depth: usize,
    work: usize,
    /// The pieces of the trees in memory: statements under way, and functions.
    held: usize,
}

/// The state that a subshell inherits and doesn't hand back.
#[derive(Clone)]
struct Frame {
    language: Language,
    place: Place,
    /// Where the shell still is if the last `cd` failed.
    before_cd: Option<Place>,
    /// `cd -` and `popd` go back here.
    previous: Option<Place>,
    exits_on_error: bool,
    /// Inside a loop that is read only once.
    repeats: bool,
    placeholder: Option<Rc<(String, Value)>>,
    hidden: bool,
    throwaway: bool,
    /// The output isn't shown.
    captured: bool,
}

impl Frame {
    fn new(language: Language, place: Place) -> Self {
        Self {
            language,
            place,
            before_cd: None,
            previous: None,
            exits_on_error: false,
            repeats: false,
            placeholder: None,
            hidden: false,
            throwaway: false,
            captured: false,
        }
    }

    /// Whether what happens here is the call's own doing on this machine.
    fn declares(&self) -> bool {
        !self.hidden && self.place != Place::Remote
    }
}

impl Interpreter<'_> {
    fn finish(mut self, text: &str, context: &Context) -> Analysis {
        if self.is_exhausted() || self.disk.overdrawn {
            self.analysis.understood = false;
            self.analysis.destructions.push(Destruction {
                family: Family::Files,
                summary: "may destroy anything: it is too large or too deeply nested to be read in full"
                    .into(),
                command: gateguard_host::text::clean(text, 200),
                loss: Loss::Unresolved { cwd: Some(context.cwd.into()) },
            });
        }
        let mut analysis = Analysis { commands: self.commands, ..self.analysis };
        analysis.searches.iter_mut().for_each(|search| search.dynamic = self.dynamic);
        if !analysis.understood {
            analysis.read_only = false;
            analysis.searches.clear();
            analysis.reads.clear();
            analysis.writes.clear();
        }
        analysis
    }

    fn is_exhausted(&self) -> bool {
        self.work + self.disk.lookups * LOOKUP_COST > MAX_WORK
    }

    /// Gives up on the call if it has more of something than memory allows.
    fn limit(&mut self, count: usize, most: usize) {
        if count > most {
            self.work = MAX_WORK + 1;
        }
    }

    /// Runs `step` one level deeper, unless a limit has been reached.
    fn nested(&mut self, step: impl FnOnce(&mut Self) -> Stream) -> Stream {
        self.work += 1;
        self.limit(self.depth + 1, MAX_DEPTH);
        if self.is_exhausted() {
            return Stream::Unknown;
        }
        self.depth += 1;
        let output = step(self);
        self.depth -= 1;
        output
    }

    fn evaluate_text(&mut self, text: &str, stdin: &Stream) -> Stream {
        // Nothing reads the output of the call itself, so there a statement matters only for what it changes.
        let is_call = self.depth == 0;
        self.work += text.len();
        let mut statements = Statements::of(text, self.frame.language);
        let (mut output, mut idle) = (Stream::Empty, BTreeSet::new());
        for (index, statement) in statements.by_ref().enumerate() {
            let (source, pieces, definitions) = (statement.source, statement.pieces, self.scope.definitions);
            if idle.contains(source) {
                continue;
            }
            let Some(tree) = self.admit(statement) else { break };
            if index > 0 {
                self.check_directory();
            }
            let before = (is_call && self.work > UNROLLING_WORK).then(|| self.state());
            let printed = self.evaluate(&tree, stdin);
            if self.scope.definitions == definitions {
                self.held -= pieces;
            }
            if !is_call {
                output = output.then(printed);
            } else if before.is_none_or(|before| before != self.state()) {
                idle.clear();
            } else if idle.len() < MAX_REMEMBERED {
                idle.insert(source);
            }
        }
        if !statements.well_formed && !self.frame.declares() {
            self.push_opaque("(not understood)");
        } else {
            self.analysis.understood &= statements.well_formed;
        }
        output
    }

    /// The statement's tree, if there is work left for it.
    fn admit(&mut self, statement: Statement) -> Option<Node> {
        self.work += statement.pieces * PIECE_COST;
        self.held += statement.pieces;
        self.limit(self.held, MAX_PIECES);
        (!self.is_exhausted()).then_some(statement.tree)
    }

    /// What the meaning of a later statement depends on.
    fn state(&self) -> (Mark, Place, Option<Place>, usize) {
        (self.scope.mark(), self.frame.place.clone(), self.frame.previous.clone(), self.disk.records)
    }

    /// Returns the node's output.
    fn evaluate(&mut self, node: &Node, stdin: &Stream) -> Stream {
        self.nested(|shell| match node {
            Node::Simple(simple) => shell.simple(simple, stdin),
            Node::Pipeline(stages) => shell.pipeline(stages, stdin),
            Node::Chain(links) => shell.chain(links, stdin),
            Node::Sequence(statements) => shell.sequence(statements, stdin),
            Node::Background(body) => shell.background(body, stdin),
            Node::Subshell(body) => shell.subshell(|shell| shell.evaluate(body, stdin)),
            Node::Redirected(body, redirects) => shell.redirected(body, redirects, stdin),
            Node::Optional(body) => shell.maybe(body, stdin),
            Node::Repeated(body) => shell.repeated(body, stdin),
            Node::For { name, items, body } => shell.for_loop(name, items, body, stdin),
            Node::Case { subject, arms, falls_through } => shell.case(subject, arms, *falls_through, stdin),
            Node::Function { name, body } => shell.define(name, body),
            Node::Expression(words) => shell.expression(words),
        })
    }

    fn sequence(&mut self, statements: &[Node], stdin: &Stream) -> Stream {
        let mut output = Stream::Empty;
        for (index, statement) in statements.iter().enumerate() {
            if index > 0 {
                self.check_directory();
            }
            output = output.then(self.evaluate(statement, stdin));
        }
        output
    }

    fn pipeline(&mut self, stages: &[Node], stdin: &Stream) -> Stream {
        let mut piped = None;
        for stage in stages {
            let input = piped.as_ref().unwrap_or(stdin);
            let output = if self.frame.language == Language::PowerShell {
                self.object_stage(stage, input)
            } else {
                self.subshell(|shell| shell.evaluate(stage, input))
            };
            piped = Some(if matches!(output, Stream::Empty) { Stream::Unknown } else { output });
        }
        piped.unwrap_or(Stream::Empty)
    }

    fn object_stage(&mut self, stage: &Node, input: &Stream) -> Stream {
        let outer = self.scope.variable("_");
        if !matches!(input, Stream::Empty) {
            self.scope.set("_", Some(input.items().into()));
        }
        let mut output = self.evaluate(stage, input);
        self.scope.set("_", outer);
        // An object that we know nothing of may be a collection.
        if let Stream::Items(items) = &mut output {
            let unknown =
                items.iter_mut().filter(|item| item.origin == Origin::Unknown && !item.text.contains(' '));
            unknown.for_each(|item| item.origin = Origin::Many(Rc::default()));
        }
        output
    }

    /// A command after `&&` is taken to run, unless a test stands before it.
    fn chain(&mut self, links: &[(Link, Node)], stdin: &Stream) -> Stream {
        let is_uncertain = |pair: &[(Link, Node)]| pair[1].0 == Link::Or || is_test(&pair[0].1);
        let certain = links.windows(2).position(is_uncertain).map_or(links.len(), |index| index + 1);
        let mut output = Stream::Empty;
        for (_, node) in &links[..certain] {
            output = output.then(self.evaluate(node, stdin));
        }
        for run in links[certain..].chunk_by(|_, (link, _)| *link == Link::And) {
            self.optionally(|shell| {
                for (_, node) in run {
                    output = either(mem::take(&mut output), shell.evaluate(node, stdin));
                }
            });
        }
        output
    }

    fn background(&mut self, body: &Node, stdin: &Stream) -> Stream {
        self.analysis.detaches |= self.frame.place != Place::Remote;
        self.analysis.read_only = false;
        self.subshell(|shell| shell.evaluate(body, stdin))
    }

    fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let (frame, mark, traps) = (self.frame.clone(), self.scope.mark(), self.traps.len());
        let output = body(self);
        for trap in self.traps.split_off(traps) {
            self.evaluate_text(&trap, &Stream::Empty);
        }
        self.scope.undo(mark);
        self.frame = frame;
        output
    }

    /// The output of a substitution.
    fn capture(&mut self, body: &Node) -> Stream {
        // In PowerShell, brackets around a plain value or an assignment of one run nothing.
        let commands_before = self.commands.len();
        let output = self.subshell(|shell| {
            shell.frame.captured = true;
            shell.evaluate(body, &Stream::Empty)
        });
        if self.frame.language == Language::Bash || self.commands.len() > commands_before {
            self.analysis.read_only = false;
            self.dynamic = true;
        }
        output
    }

    /// Whatever `body` changes is unknown afterwards.
    fn optionally(&mut self, body: impl FnOnce(&mut Self)) {
        let (place, mark) = (self.frame.place.clone(), self.scope.mark());
        body(self);
        self.scope.blur(mark);
        if self.frame.place != place {
            (self.frame.place, self.frame.before_cd) = (Place::Unknown, None);
        }
    }

    fn maybe(&mut self, body: &Node, stdin: &Stream) -> Stream {
        let mut output = Stream::Empty;
        self.optionally(|shell| output = shell.evaluate(body, stdin));
        either(Stream::Empty, output)
    }

    fn for_loop(&mut self, name: &str, items: &[Word], body: &Node, stdin: &Stream) -> Stream {
        let mut output = Stream::Empty;
        let mut items = self.expand_all(items).into_iter();
        while let Some(mut item) = items.next() {
            let gives_up = self.work + self.disk.bytes_read > UNROLLING_WORK && items.len() > 0;
            if gives_up || item.origin == Origin::Unknown {
                item = Value::many([]);
            }
            self.scope.set_one(name, item);
            output = output.then(self.evaluate(body, stdin));
            if gives_up {
                break;
            }
        }
        output
    }

    /// With a known subject, the arms that can't match are left out: a script is judged by the verb it is given.
    fn case(
        &mut self,
        subject: &Word,
        arms: &[(Vec<Word>, Node)],
        falls_through: bool,
        stdin: &Stream,
    ) -> Stream {
        let subject = self.expand_whole(subject);
        // Inside a loop the subject may differ next time.
        let mut decided = subject.is_literal() && !falls_through && !self.frame.repeats;
        let mut output = Stream::Empty;
        for (patterns, body) in arms {
            let patterns = self.expand_all(patterns);
            decided &= patterns.iter().all(Value::is_known);
            let matches = |pattern: &Value| match &pattern.glob {
                Some(glob) => glob::matches_text(glob, &subject.text),
                None => pattern.text == subject.text,
            };
            if !decided {
                output = output.then(self.maybe(body, stdin));
            } else if patterns.iter().any(matches) {
                return self.evaluate(body, stdin);
            }
        }
        output
    }

    fn repeated(&mut self, body: &Node, stdin: &Stream) -> Stream {
        let outer = mem::replace(&mut self.frame.repeats, true);
        let output = self.maybe(body, stdin);
        self.frame.repeats = outer;
        output
    }

    fn define(&mut self, name: &str, body: &Rc<Node>) -> Stream {
        self.analysis.read_only = false;
        self.scope.define(name, Some(body.clone()));
        Stream::Empty
    }

    fn expression(&mut self, words: &[Word]) -> Stream {
        let values = self.expand_all(words);
        if self.frame.language == Language::Bash { Stream::Empty } else { Stream::Items(values) }
    }
}

/// The output of `first`, and perhaps of `second` too.
fn either(first: Stream, second: Stream) -> Stream {
    match (first, second) {
        (first, Stream::Empty) => first,
        (Stream::Text(first), Stream::Text(second))
            if first.origin == Origin::Temporary && second.origin == Origin::Temporary =>
        {
            Stream::Text(first)
        }
        (first, Stream::Text(text)) => first.then(Stream::Text(Value::new(text.text, Origin::Unknown))),
        (first, second) => first.then(second),
    }
}

fn is_test(node: &Node) -> bool {
    match node {
        Node::Simple(simple) => {
            matches!(
                simple.source.split(' ').next(),
                Some("[" | "test" | "false" | "grep" | "command" | "which")
            )
        }
        Node::Expression(_) => true,
        _ => false,
    }
}

//! Flattens a syntax node into all that gives it meaning: its structure, its words, and the whitespace that counts.

use tree_sitter::Node;

use super::{Source, directives};
use crate::language::Language;
use crate::words::listed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token<'a> {
    /// A node of this kind begins.
    Open(u16),
    Close,
    /// A statement begins or ends.
    Boundary,
    Lead(Lead<'a>),
    Word(&'a str),
    Literal(&'a str),
    /// A line of a comment that a tool obeys.
    Directive {
        text: &'a str,
        heads_next_line: bool,
    },
}

/// What comes before a token, as far as the language cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lead<'a> {
    Free,
    /// Nothing separates it from the token before.
    Attached,
    /// It starts a line; with the indentation, where that counts.
    Line(&'a str),
}

/// After these a line break ends a JavaScript statement.
const JS_ENDS_AT_BREAK: &str = "return throw break continue yield async";
/// Beside these, spaces make no difference to a shell.
const SHELL_SEPARATORS: &str = "; ;; | || & && ( ) { } , = > >> < $( (( )) $(( @( @{";

pub fn is_comment(node: Node) -> bool {
    let kind = node.kind();
    kind.ends_with("comment") || kind == "line_continuation"
}

/// Text whose every byte counts.
fn is_literal(node: Node) -> bool {
    let kind = node.kind();
    node.is_named()
        && kind != "concatenated_string"
        && ["string", "heredoc", "regex", "char", "jsx_text", "text_block"]
            .iter()
            .any(|part| kind.contains(part))
}

fn is_statement(kind: &str, parent: &str) -> bool {
    ["statement", "declaration", "definition"].iter().any(|end| kind.ends_with(end))
        || matches!(parent, "block" | "compound_statement" | "do_group" | "statement_list")
}

pub fn lead_of_unit<'a>(source: &Source<'a>, node: Node) -> Lead<'a> {
    let is_directive = is_comment(node) || source.slice(node).starts_with('#');
    match source.language {
        Language::Python => line_lead(source, node),
        // A directive applies to its own line, or else to the next.
        _ if is_directive && line_lead(source, node) != Lead::Free => Lead::Line(""),
        _ => Lead::Free,
    }
}

/// The indentation before `node`, if nothing else stands before it on its line.
fn line_lead<'a>(source: &Source<'a>, node: Node) -> Lead<'a> {
    let before = source.text.get(..node.start_byte()).unwrap_or_default();
    let rest = before.trim_end_matches([' ', '\t', '\x0c']);
    if rest.is_empty() || rest.ends_with('\n') { Lead::Line(&before[rest.len()..]) } else { Lead::Free }
}

struct Flattener<'a> {
    source: &'a Source<'a>,
    tokens: Vec<Token<'a>>,
    /// Where the last token or comment ended.
    end: usize,
    /// The last token, and where it ended.
    previous: (&'a str, usize),
    open_brackets: usize,
}

pub fn of<'a>(source: &'a Source<'a>, root: Node<'a>) -> Vec<Token<'a>> {
    let end = root.start_byte();
    let mut flat = Flattener { source, tokens: Vec::new(), end, previous: ("", end), open_brackets: 0 };
    let mut cursor = root.walk();
    let mut open: Vec<(&str, bool)> = Vec::new();
    loop {
        let node = cursor.node();
        let parent = open.last().map_or("", |(kind, _)| kind);
        flat.gap(node.start_byte(), parent);
        if is_comment(node) || is_literal(node) || !cursor.goto_first_child() {
            flat.leaf(node);
        } else {
            let statement = is_statement(node.kind(), parent);
            flat.tokens.extend(statement.then_some(Token::Boundary));
            flat.tokens.push(Token::Open(node.kind_id()));
            open.push((node.kind(), statement));
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some((kind, statement)) = open.pop() else { return flat.tokens };
            cursor.goto_parent();
            flat.gap(cursor.node().end_byte(), kind);
            flat.tokens.push(Token::Close);
            flat.tokens.extend(statement.then_some(Token::Boundary));
        }
    }
}

impl<'a> Flattener<'a> {
    /// Grammars hide some tokens; they show as text between a node's children.
    fn gap(&mut self, until: usize, parent: &str) {
        let Some(gap) = self.source.text.get(self.end..until).filter(|gap| !gap.is_empty()) else { return };
        self.end = until;
        if parent == "jsx_element" && !gap.contains('\n') {
            return self.tokens.push(Token::Literal(gap));
        }
        let words = gap.split_whitespace().filter(|word| !matches!(*word, "\\" | "`"));
        self.tokens.extend(words.map(Token::Word));
    }

    fn leaf(&mut self, node: Node<'a>) {
        let text = self.source.slice(node);
        self.end = self.end.max(node.end_byte());
        if is_comment(node) {
            for text in directives::obeyed_lines(self.source, node) {
                let heads_next_line = directives::heads_next_line(self.source, node);
                self.tokens.extend([
                    Token::Lead(lead_of_unit(self.source, node)),
                    Token::Directive { text, heads_next_line },
                ]);
            }
        } else if is_literal(node) {
            self.push(node, text, Token::Literal(text));
        } else if node.kind() == "preproc_arg" {
            let code = without_line_comment(self.source, text);
            self.push(node, code, Token::Literal(code));
        } else if !text.trim().is_empty() {
            self.push(node, text, Token::Word(text));
        }
    }

    fn push(&mut self, node: Node, text: &'a str, token: Token<'a>) {
        match self.lead(node, text) {
            Lead::Free => {}
            lead => self.tokens.push(Token::Lead(lead)),
        }
        self.tokens.push(token);
        self.previous = (text, node.end_byte());
        match text {
            "(" | "[" | "{" => self.open_brackets += 1,
            ")" | "]" | "}" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
    }

    /// The grammars accept line breaks and spaces in places where the languages give them meaning.
    fn lead(&self, node: Node, text: &str) -> Lead<'a> {
        let (previous, previous_end) = self.previous;
        let between = self.source.text.get(previous_end..node.start_byte()).unwrap_or_default();
        let breaks = between.split_inclusive('\n').any(|line| line.ends_with('\n') && line.trim() != "\\");
        let counts = match self.source.language {
            _ if previous.is_empty() => false,
            Language::Python if breaks && self.open_brackets == 0 => return line_lead(self.source, node),
            Language::JavaScript | Language::TypeScript | Language::Tsx => {
                listed(JS_ENDS_AT_BREAK, previous) && text != "}" || matches!(text, "++" | "--" | "=>")
            }
            Language::Go => {
                text != "}" && previous.ends_with(|c: char| c.is_alphanumeric() || "_)]}\"'`".contains(c))
            }
            Language::Kotlin => {
                let could_start = matches!(text, "(" | "[" | "+" | "-" | "++" | "--");
                previous == "return" && text != "}"
                    || could_start && !matches!(previous, "(" | "," | "{" | "=")
            }
            Language::C | Language::Cpp | Language::CSharp => text.starts_with('#'),
            Language::Shell | Language::PowerShell if between.is_empty() => {
                let separated = listed(SHELL_SEPARATORS, previous) || listed(SHELL_SEPARATORS, text);
                return if separated { Lead::Free } else { Lead::Attached };
            }
            _ => false,
        };
        if counts && breaks { Lead::Line("") } else { Lead::Free }
    }
}

/// The C grammars count a trailing `//` comment as part of a macro's body.
fn without_line_comment<'a>(source: &Source, body: &'a str) -> &'a str {
    match body.split_once("//") {
        Some((code, comment))
            if !code.contains(['"', '\''])
                && !comment.contains('\\')
                && !directives::has_marker(source.language, comment) =>
        {
            code.trim()
        }
        _ => body.trim(),
    }
}

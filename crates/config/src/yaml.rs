//! YAML as a tree whose nodes know their lines. A syntax error costs only its own top-level section.

use granit_parser::{Event, Parser, ScalarStyle};

use crate::Problem;

const MAX_DEPTH: usize = 16;
/// Aliases can multiply a small file without bound.
const MAX_NODES: usize = 50_000;

#[derive(Clone, Debug)]
pub struct Node {
    pub line: usize,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// Every scalar stays text until its key says what it is, so `off` can be a mode as well as a switch.
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub line: usize,
    pub node: Node,
}

#[derive(Default)]
pub struct Document {
    pub entries: Vec<Entry>,
    /// Sections that could not be read: the key that opens each, and why.
    pub faults: Vec<(String, Problem)>,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let fault = match top_level(text, 0) {
            Ok(entries) => return Self { entries, faults: Vec::new() },
            Err(fault) => fault,
        };
        let mut document = Self::default();
        for section in sections(text) {
            match top_level(section.text, section.lines_before) {
                Ok(entries) => document.entries.extend(entries),
                Err(fault) => document.faults.push((section.key.to_owned(), fault)),
            }
        }
        if document.faults.is_empty() {
            document.faults.push((String::new(), fault));
        }
        document
    }
}

/// The text with empty lines for its opening comments and for one section, neither of which then costs a parse.
pub fn without(text: &str, key: &str) -> String {
    let mut rest = String::with_capacity(text.len());
    for section in sections(text) {
        let is_comment = || section.text.lines().all(|line| line.is_empty() || line.starts_with('#'));
        // Another section may refer to an anchor in it.
        if (section.key == key && !section.text.contains('&')) || is_comment() {
            rest.extend(section.text.matches('\n'));
        } else {
            rest.push_str(section.text);
        }
    }
    rest
}

/// A line that starts at the margin, with the indented lines below it.
struct Section<'a> {
    key: &'a str,
    text: &'a str,
    lines_before: usize,
}

fn sections(text: &str) -> impl Iterator<Item = Section<'_>> {
    let (mut rest, mut lines) = (text, 0);
    std::iter::from_fn(move || {
        let mut remaining = rest.split_inclusive('\n');
        let (head, lines_before) = (remaining.next()?, lines);
        let below =
            remaining.take_while(|line| line.starts_with([' ', '\t', '#', '-', '\r', '\n', ']', '}']));
        let length = head.len() + below.inspect(|_| lines += 1).map(str::len).sum::<usize>();
        lines += 1;
        let text;
        (text, rest) = rest.split_at(length);
        let key = head.split(':').next().unwrap_or(head).trim().trim_matches(['"', '\'']);
        Some(Section { key, text, lines_before })
    })
}

fn top_level(text: &str, lines_before: usize) -> Result<Vec<Entry>, Problem> {
    let mut reader =
        Reader { parser: Parser::new_from_str(text), lines_before, anchors: Vec::new(), nodes: 0 };
    let mut entries = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(entries),
            (event, line) if event.is_node() => match reader.node(event, line, 0)?.value {
                Value::Map(found) => entries.extend(found),
                Value::Null => {}
                _ => {
                    return Err(Problem::at(
                        line,
                        "expected `key: value`, with an ordinary space after the colon",
                    ));
                }
            },
            _ => {}
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, granit_parser::StrInput<'a>>,
    lines_before: usize,
    /// Each anchor's id, node, and number of nodes.
    anchors: Vec<(usize, Node, usize)>,
    nodes: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), Problem> {
        loop {
            match self.parser.next_event() {
                Some(Ok((event, span))) if event.is_node() || closes(&event) => {
                    return Ok((event, span.start.line() + self.lines_before));
                }
                Some(Ok(_)) => {}
                Some(Err(error)) => {
                    let line = error.marker().line() + self.lines_before;
                    return Err(Problem::at(line, format!("not valid YAML: {}", hinted(error.info()))));
                }
                None => return Err(Problem::at(self.lines_before + 1, "not valid YAML: it ends too soon")),
            }
        }
    }

    fn child(&mut self, depth: usize) -> Result<Option<Node>, Problem> {
        let (event, line) = self.next()?;
        if closes(&event) { Ok(None) } else { self.node(event, line, depth + 1).map(Some) }
    }

    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Node, Problem> {
        if depth > MAX_DEPTH || self.nodes > MAX_NODES {
            return Err(Problem::at(line, "nested too deeply, or too many values"));
        }
        let (anchor, nodes_before) = (event.anchor_id(), self.nodes);
        self.nodes += 1;
        let value = match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if is_null(&value) => Value::Null,
            Event::Scalar { value, .. } => Value::Text(value.into_owned()),
            Event::SequenceStart { .. } => {
                Value::List(std::iter::from_fn(|| self.child(depth).transpose()).collect::<Result<_, _>>()?)
            }
            Event::MappingStart { .. } => Value::Map(self.entries(depth)?),
            alias => {
                let found = self.anchors.iter().find(|(id, ..)| Some(*id) == alias.alias_id());
                let (_, node, size) = found.ok_or_else(|| Problem::at(line, "an alias contains itself"))?;
                self.nodes += size;
                node.value.clone()
            }
        };
        let node = Node { line, value };
        if let Some(id) = anchor {
            self.anchors.push((id, node.clone(), self.nodes - nodes_before));
        }
        Ok(node)
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, Problem> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        while let Some(Node { line, value: key }) = self.child(depth)? {
            match (key, self.child(depth)?) {
                (Value::Text(key), Some(Node { value: Value::Map(more), .. })) if key == "<<" => {
                    merged = more
                }
                (Value::Text(key), Some(node)) => entries.push(Entry { key, line, node }),
                _ => return Err(Problem::at(line, "a key must be a word; put text with braces in quotes")),
            }
        }
        merged.retain(|inherited: &Entry| entries.iter().all(|own| own.key != inherited.key));
        entries.append(&mut merged);
        Ok(entries)
    }
}

fn closes(event: &Event) -> bool {
    matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. } | Event::StreamEnd { .. })
}

fn is_null(plain: &str) -> bool {
    matches!(plain, "" | "~" | "null" | "Null" | "NULL")
}

/// The usual cause of a complaint about an alias is a glob without quotes.
fn hinted(complaint: String) -> String {
    if complaint.contains("anchor") || complaint.contains("alias") {
        format!("{complaint}; put a glob that starts with * in quotes")
    } else {
        complaint
    }
}

//! From words to values: braces, variables, substitutions, field splitting and globs.

use std::mem;
use std::rc::Rc;

use super::Interpreter;
use crate::glob;
use crate::syntax::{Expansion, Language, Node, Part, Word};
use crate::value::{MAX_WORDS, Origin, Place, Stream, Value};

/// `${name%pattern}` tries every split of a value this long at most.
const MAX_TRIMMED_BYTES: usize = 512;
/// The work of one `{1..9}`, however many numbers come of it.
const RANGE_COST: usize = 4096;
/// Marks, in a word whose braces are being expanded, where a part that isn't bare stood.
const HOLE: char = '\0';

/// The fields that one word is turning into.
#[derive(Default)]
struct Fields {
    done: Vec<Value>,
    current: Option<Value>,
    pattern: String,
}

impl Fields {
    fn push_text(&mut self, text: &str, is_pattern: bool) {
        self.push(&Value { glob: is_pattern.then(|| text.to_owned()), ..Value::known(text) });
    }

    fn push(&mut self, value: &Value) {
        let current = self.current.get_or_insert_default();
        current.origin = match (mem::take(&mut current.origin), &value.origin) {
            (Origin::Known, next) if current.text.is_empty() => next.clone(),
            // As in `of=$tmp`.
            (Origin::Known, Origin::Temporary) if current.text.ends_with('=') => Origin::Temporary,
            (Origin::Temporary, _) if value.text.contains("..") => Origin::Unknown,
            (Origin::Temporary, _) => Origin::Temporary,
            (Origin::Many(roots), Origin::Known) if value.text.is_empty() => Origin::Many(roots),
            (Origin::Many(_), _) | (_, Origin::Many(_)) => Origin::Many(Rc::default()),
            (Origin::Known, Origin::Known) => Origin::Known,
            _ => Origin::Unknown,
        };
        current.text.push_str(&value.text);
        self.pattern.push_str(&value.glob.clone().unwrap_or_else(|| glob::escape(&value.text)));
    }

    /// An unquoted expansion: split at blanks, and then a glob.
    fn push_split(&mut self, value: &Value) {
        if !value.is_literal() {
            return self.push(value);
        }
        for (index, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
            if self.done.len() > MAX_WORDS {
                return;
            }
            if index > 0 {
                self.end_field();
            }
            if !piece.is_empty() {
                self.push_text(piece, true);
            }
        }
    }

    fn end_field(&mut self) {
        let pattern = mem::take(&mut self.pattern);
        let glob = glob::has_wildcard(&pattern).then_some(pattern);
        self.done.extend(self.current.take().map(|value| Value { glob, ..value }));
    }
}

impl Interpreter<'_> {
    /// Words as the arguments of a command.
    pub fn expand_all(&mut self, words: &[Word]) -> Vec<Value> {
        let mut values = Vec::with_capacity(words.len());
        for word in words {
            values.append(&mut self.expand(word, true));
            self.limit(values.len(), MAX_WORDS);
        }
        values
    }

    /// A word that is neither split nor a glob, as in an assignment.
    pub fn expand_whole(&mut self, word: &Word) -> Value {
        Value::join(&self.expand(word, false))
    }

    fn expand(&mut self, word: &Word, as_argument: bool) -> Vec<Value> {
        let splits = as_argument && self.frame.language == Language::Bash;
        let mut values = match &word.parts[..] {
            [Part::Bare(text)] if !text.contains(['*', '?', '[', '{']) => vec![Value::known(text)],
            [Part::Quoted(text)] => vec![Value::known(text)],
            parts => self.expand_parts(parts, splits),
        };
        for (index, value) in values.iter_mut().enumerate() {
            value.listed = self.frame.language != Language::Bash && (word.listed || index > 0);
            if self.frame.language != Language::Bash && value.text.contains(['*', '?']) {
                value.glob = Some(value.text.replace('\\', "/"));
            }
            self.work += value.text.len() + super::WORD_COST;
        }
        values
    }

    fn expand_parts(&mut self, parts: &[Part], splits: bool) -> Vec<Value> {
        let mut holes = Vec::new();
        let mut outline = String::new();
        for part in parts {
            match part {
                Part::Bare(text) => outline.extend(text.split(HOLE)),
                _ => {
                    holes.push(self.resolve(part));
                    outline.push(HOLE);
                }
            }
        }
        // A hole inside braces belongs to one choice only, so such braces stay as they are.
        let hole_in_braces = outline.rfind(HOLE).zip(outline.find('{')).is_some_and(|(hole, open)| {
            open < hole && outline[open..].find(HOLE) < outline[open..].rfind('}')
        });
        let expands_braces = splits && !hole_in_braces && !self.is_exhausted();
        self.work += if expands_braces {
            outline.matches("..").count().min(outline.matches('{').count()) * RANGE_COST
        } else {
            0
        };
        let outlines = if expands_braces { glob::expand_braces(&outline) } else { vec![outline] };
        let mut fields = Fields::default();
        for outline in outlines {
            self.work += fill(&mut fields, &outline, &holes, splits);
            if self.is_exhausted() {
                break;
            }
        }
        fields.done
    }

    /// A part's values, and whether it is quoted.
    fn resolve(&mut self, part: &Part) -> (Vec<Value>, bool) {
        match part {
            Part::Bare(text) | Part::Quoted(text) => (vec![Value::known(text)], true),
            Part::Home => {
                (self.lookup("HOME").unwrap_or_else(|| vec![Value::new("~", Origin::Unknown)]), true)
            }
            Part::Expansion { what, quoted, source } => {
                let mut values =
                    self.expansion(what, source).unwrap_or_else(|| vec![Value::new(source, Origin::Unknown)]);
                // A nested shell finds the value again by its source text.
                let is_nameless = |value: &&mut Value| value.text == "{}" && !value.is_known();
                values.iter_mut().filter(is_nameless).for_each(|value| value.text.clone_from(source));
                self.work += values.iter().map(|value| value.text.len() + super::WORD_COST).sum::<usize>();
                (values, *quoted)
            }
        }
    }

    fn expansion(&mut self, what: &Expansion, source: &str) -> Option<Vec<Value>> {
        if self.is_exhausted() {
            return None;
        }
        match what {
            Expansion::Variable(name) => {
                self.stored_block(name);
                self.lookup(name)
            }
            Expansion::Modified { name, operator, operand } => self.modified(name, operator, operand),
            Expansion::Output(body) => match self.capture(body) {
                Stream::Text(text) => {
                    Some(vec![Value { text: text.text.trim_end_matches('\n').to_owned(), ..text }])
                }
                Stream::Items(items) => Some(items),
                Stream::File(_) => Some(vec![Value::many([])]),
                Stream::Empty if self.frame.language == Language::PowerShell => Some(Vec::new()),
                Stream::Empty | Stream::Unknown => None,
            },
            Expansion::Process(body) => {
                let output = self.capture(body);
                self.keep_process_output(source, output);
                Some(vec![Value::new(source, Origin::Temporary)])
            }
            Expansion::Block(body) => {
                self.script_block(body);
                Some(vec![Value::known("{…}")])
            }
            Expansion::Computed(words) => {
                let values: Vec<_> = words.iter().map(|word| self.expand_whole(word)).collect();
                values.iter().any(Value::is_plural).then(|| vec![Value::many([])])
            }
            Expansion::Many => Some(vec![Value::many([])]),
        }
    }

    fn keep_process_output(&mut self, source: &str, output: Stream) {
        if let Stream::Text(text) = output {
            self.disk.record(source.into(), &text.text, false);
        }
    }

    /// A PowerShell block runs where it stands, with `$_` set to what is piped in.
    fn script_block(&mut self, body: &Node) {
        self.optionally(|shell| drop(shell.evaluate(body, &Stream::Empty)));
    }

    /// Any use of a variable that holds a PowerShell block is taken to run it.
    fn stored_block(&mut self, variable: &str) {
        if self.frame.language == Language::PowerShell {
            self.call_function(&Value::known(format!("${variable}")), &[], &Stream::Empty);
        }
    }

    pub fn lookup(&self, name: &str) -> Option<Vec<Value>> {
        let name = match name {
            "*" | "args" => "@",
            "psitem" => "_",
            "BASH_SOURCE" => "0",
            _ => name,
        };
        if let Some(values) = self.scope.variable(name) {
            return Some(values.to_vec());
        }
        if let Ok(position @ 1..) = name.parse::<usize>() {
            let arguments = self.scope.variable("@")?;
            let earlier_plural = arguments.iter().take(position).find(|value| value.is_plural());
            return Some(vec![earlier_plural.or(arguments.get(position - 1)).cloned().unwrap_or_default()]);
        }
        let in_bash = self.frame.language == Language::Bash;
        let path = match (name, in_bash, &self.frame.place) {
            ("IFS", true, _) => return Some(vec![Value::known(" \t\n")]),
            ("_", false, _) => return Some(vec![Value::many([])]),
            (_, _, Place::Remote) => None,
            ("HOME", ..) | ("home" | "env:home" | "env:userprofile" | "userprofile", false, _) => self.home,
            ("PWD", _, Place::Temporary) => return Some(vec![Value::new("$PWD", Origin::Temporary)]),
            ("PWD", _, place) | ("pwd" | "cd", false, place) => place.path(),
            _ => None,
        };
        path.map(|path| vec![Value::known(path.to_string_lossy())])
    }

    fn modified(&mut self, name: &str, operator: &str, operand: &Word) -> Option<Vec<Value>> {
        let mut operand = self.expand_parts(&operand.parts, true);
        let values = self.lookup(name);
        let is_empty = values.as_ref().is_some_and(|values| values.iter().all(|value| value.text.is_empty()));
        match operator {
            ":?" | "?" => values,
            ":-" | ":=" | "-" | "=" if is_empty => Some(operand),
            // The environment may set it, so the default is only the likeliest text.
            ":-" | ":=" | "-" | "=" => values.or_else(|| {
                operand
                    .iter_mut()
                    .filter(|value| value.is_known())
                    .for_each(|value| value.origin = Origin::Unknown);
                Some(operand).filter(|operand| !operand.is_empty())
            }),
            _ => match (&values?[..], &operand[..]) {
                ([value], _) if value.is_plural() => Some(vec![Value::many([])]),
                ([value], [pattern]) if value.is_known() && pattern.is_known() => {
                    let pattern = pattern.glob.clone().unwrap_or_else(|| glob::escape(&pattern.text));
                    self.work += value.text.len() * pattern.len();
                    Some(vec![Value::known(trim(&value.text, operator, &pattern)?)])
                }
                _ => None,
            },
        }
    }
}

/// Adds the fields of one outline, and returns the bytes that it took.
fn fill(fields: &mut Fields, outline: &str, holes: &[(Vec<Value>, bool)], splits: bool) -> usize {
    let mut bytes = outline.len();
    let mut holes = holes.iter();
    let mut after_loop_glob = false;
    for text in outline.split(HOLE) {
        // With `f` from `*.c`, `$f.bak` is not the glob `*.c.bak`: those files may not exist yet.
        if after_loop_glob && !text.is_empty() && !text.starts_with('/') {
            fields.push(&Value { text: String::new(), ..Value::many([]) });
        }
        if !text.is_empty() {
            fields.push_text(text, splits);
        }
        let Some((values, quoted)) = holes.next() else { break };
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                fields.end_field();
            } else if after_loop_glob && text.is_empty() && !value.text.starts_with('/') {
                fields.push(&Value { text: String::new(), ..Value::many([]) });
            }
            if splits && !quoted {
                fields.push_split(value)
            } else {
                fields.push(value)
            }
            bytes += value.text.len();
        }
        after_loop_glob =
            values.last().is_some_and(|value| value.glob.is_some() && !value.text.ends_with('/'));
    }
    fields.end_field();
    bytes
}

/// `%` and `%%` cut the shortest and the longest match off the end, `#` and `##` off the start.
fn trim<'a>(text: &'a str, operator: &str, pattern: &str) -> Option<&'a str> {
    if text.len() > MAX_TRIMMED_BYTES {
        return None;
    }
    let mut kept = (0..=text.len()).filter_map(|at| {
        let (start, end) = text.split_at_checked(at)?;
        let (cut, kept) = if operator.starts_with('%') { (end, start) } else { (start, end) };
        glob::matches_text(pattern, cut).then_some(kept)
    });
    Some(if matches!(operator, "%%" | "#") { kept.next() } else { kept.next_back() }.unwrap_or(text))
}

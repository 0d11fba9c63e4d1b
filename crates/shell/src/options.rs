//! The one option parser.
//!
//! Options are named in lists split by blanks or `|`. `--r[ecursive]` accepts every abbreviation down to `--r`.
//! In a list of options that take a value, `-i?` takes one only when it is attached.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::value::Value;

const LONG_CLUSTER: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `-abc` is three options, and options may follow operands.
    Gnu,
    /// The same, but the first operand ends the options.
    Posix,
    /// `-abc` is one option, as in programs written in Go or Java.
    Words,
    /// PowerShell's `-Name value` and `-Name:value`, in any case.
    Cmdlet,
    /// cmd.exe's `/s/q`, in any case.
    Slash,
}

pub struct Options<'a> {
    pub given: Vec<Given<'a>>,
    pub operands: Vec<Positional<'a>>,
    /// The index of `--` among the arguments.
    pub dashes: Option<usize>,
    arguments: &'a [Value],
}

pub struct Given<'a> {
    pub name: Cow<'a, str>,
    pub value: Option<Value>,
    /// Its index among the arguments.
    pub at: usize,
}

#[derive(Clone, Copy)]
pub struct Positional<'a> {
    pub value: &'a Value,
    pub at: usize,
    /// It follows an option, and is its value if that option takes one that we don't know of.
    pub doubtful: bool,
}

impl<'a> Options<'a> {
    pub fn parse(arguments: &'a [Value], style: Style, valued: &str) -> Self {
        let mut options = Self { given: Vec::new(), operands: Vec::new(), dashes: None, arguments };
        let (mut at, mut ended) = (0, false);
        while let Some(value) = arguments.get(at) {
            let text = value.text.as_str();
            let marker = if style == Style::Slash { '/' } else { '-' };
            if ended || text.len() < 2 || !text.starts_with(marker) {
                let last = options.given.last().filter(|_| !ended);
                let doubtful = last.is_some_and(|last| last.at + 1 == at && last.value.is_none());
                options.operands.push(Positional { value, at, doubtful });
                ended |= style == Style::Posix;
            } else if text == "--" {
                (options.dashes, ended) = (Some(at), true);
            } else if style == Style::Slash {
                let names = text[1..].split('/').map(|name| format!("/{}", name.to_ascii_lowercase()));
                options.given.extend(names.map(|name| Given { name: name.into(), value: None, at }));
            } else if matches!(style, Style::Gnu | Style::Posix) && !text.starts_with("--") {
                at += options.cluster(at, valued);
            } else {
                at += options.long(at, style, valued);
            }
            at += 1;
        }
        options
    }

    /// Returns how many further arguments it took.
    fn cluster(&mut self, at: usize, valued: &str) -> usize {
        let word = &self.arguments[at];
        let mut late = BTreeSet::new();
        for (offset, letter) in word.text.char_indices().skip(1) {
            // So far into a word, a letter that comes again says nothing new, and only ASCII names an option.
            if offset > LONG_CLUSTER && !(letter.is_ascii() && late.insert(letter)) {
                continue;
            }
            let (name, end) = (format!("-{letter}"), offset + letter.len_utf8());
            let needs_value = is_listed(valued, &name);
            if end < word.text.len() && (needs_value || is_listed(valued, &format!("{name}?"))) {
                self.given.push(Given { name: name.into(), value: Some(word.tail(end)), at });
                break;
            }
            let value = self.arguments.get(at + 1).filter(|_| needs_value).cloned();
            self.given.push(Given { name: name.into(), value, at });
            if needs_value {
                return 1;
            }
        }
        0
    }

    fn long(&mut self, at: usize, style: Style, valued: &str) -> usize {
        let word = &self.arguments[at];
        let end = word.text.find(if style == Style::Cmdlet { ':' } else { '=' });
        let name = &word.text[..end.unwrap_or(word.text.len())];
        let name: Cow<str> =
            if style == Style::Cmdlet { name.to_ascii_lowercase().into() } else { name.into() };
        if end.is_some() || !is_listed(valued, &name) {
            self.given.push(Given { name, value: end.map(|end| word.tail(end + 1)), at });
            return 0;
        }
        let following = self.arguments[at + 1..].iter().enumerate();
        let values = following.take_while(|(index, value)| *index == 0 || value.listed);
        let before = self.given.len();
        self.given.extend(values.map(|(_, value)| Given {
            name: name.clone(),
            value: Some(value.clone()),
            at,
        }));
        self.given.len() - before
    }

    pub fn named(&self, names: &str) -> impl DoubleEndedIterator<Item = &Given<'a>> {
        self.given.iter().filter(move |given| is_listed(names, &given.name))
    }

    /// Whether one of them is given, and not as `--name=false`.
    pub fn has(&self, names: &str) -> bool {
        self.named(names).next_back().is_some_and(Given::is_on)
    }

    /// Whether one of `names` is given, and none of `undone_by` after it.
    pub fn has_unless(&self, names: &str, undone_by: &str) -> bool {
        let last = |names| self.named(names).next_back().map(|given| given.at);
        last(names) > last(undone_by)
    }

    pub fn values(&self, names: &str) -> impl DoubleEndedIterator<Item = &Value> {
        self.named(names).filter_map(|given| given.value.as_ref())
    }

    pub fn texts(&self, names: &str) -> impl Iterator<Item = String> {
        self.values(names).map(|value| value.text.clone())
    }

    pub fn value(&self, names: &str) -> Option<&Value> {
        self.values(names).next_back()
    }

    pub fn words(&self) -> Vec<&'a Value> {
        self.operands.iter().map(|operand| operand.value).collect()
    }

    /// The operands before `--`, and those after it.
    pub fn split_at_dashes(&self) -> (Vec<&'a Value>, Vec<&'a Value>) {
        let mut before = self.words();
        let after = before
            .split_off(self.operands.partition_point(|operand| self.dashes.is_none_or(|at| operand.at < at)));
        (before, after)
    }

    /// Every argument from the operand with this number on, options included.
    pub fn starting_at(&self, operand: usize) -> &'a [Value] {
        self.operands.get(operand).map_or(&[], |operand| &self.arguments[operand.at..])
    }

    pub fn asks_for_help(&self) -> bool {
        self.has("--help --version -? /?")
    }
}

impl Given<'_> {
    pub fn is_on(&self) -> bool {
        let is_off =
            |text: &str| ["false", "$false", "none"].iter().any(|off| text.eq_ignore_ascii_case(off));
        !self.value.as_ref().is_some_and(|value| is_off(&value.text))
    }
}

pub fn is_listed(list: &str, name: &str) -> bool {
    list.as_bytes().split(|byte| matches!(byte, b' ' | b'|')).any(|entry| {
        let name = name.as_bytes();
        match entry {
            [head @ .., b']'] if let Some(open) = head.iter().position(|&byte| byte == b'[') => {
                name.strip_prefix(&head[..open]).is_some_and(|rest| head[open + 1..].starts_with(rest))
            }
            _ => !entry.is_empty() && entry == name,
        }
    })
}

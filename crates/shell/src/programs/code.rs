//! Destructive calls in Python, JavaScript, Ruby, Perl, PHP and awk.

use std::collections::BTreeMap;

use super::functions::{Kind, Site, kind, mentions};
use super::sql;
use super::tokens::{Token, tokens};
use crate::call::{Call, Launch};
use crate::options::is_listed;
use crate::value::{Origin, Stream, Value};
use crate::{Family, Loss};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tongue {
    Python,
    JavaScript,
    Ruby,
    Perl,
    Php,
    Awk,
}

/// How many tokens of a call's arguments are read.
const MAX_ARGUMENT_TOKENS: usize = 200;

/// In a file on disk (`stored`) we can't tell which code will run, so only what it names outright counts.
pub fn scan(call: &mut Call, text: &str, tongue: Tongue, stored: bool) {
    scan_text(call, text, tongue, stored, false);
}

fn scan_text(call: &mut Call, text: &str, tongue: Tongue, stored: bool, evaluated: bool) {
    let tokens = tokens(text, tongue);
    let lists =
        tokens.iter().any(|token| matches!(token, Token::Name(name) if kind(name) == Some(Kind::Lists)));
    let mut scanner = Scanner {
        call,
        tokens: &tokens,
        tongue,
        stored,
        evaluated,
        variables: BTreeMap::new(),
        aliases: BTreeMap::new(),
        arrays: BTreeMap::new(),
        lists: lists || (tongue == Tongue::Perl && text.contains("unlink <")),
        in_memory: tokens.contains(&Token::Text(":memory:", false)) && text.matches("connect(").count() < 2,
        extra_fs: text.contains("fs-extra"),
        imports_processes: match tongue {
            Tongue::JavaScript => text.contains("child_process") || text.contains("shelljs"),
            Tongue::Python => text.contains("subprocess"),
            _ => true,
        },
    };
    (0..tokens.len()).for_each(|at| scanner.visit(at));
}

struct Scanner<'a, 'b> {
    call: &'a mut Call<'b>,
    tokens: &'a [Token<'a>],
    tongue: Tongue,
    stored: bool,
    /// The code is a string that other code evaluates; we go no deeper.
    evaluated: bool,
    variables: BTreeMap<&'a str, Value>,
    /// The variables that hold a literal list.
    arrays: BTreeMap<&'a str, &'a [Token<'a>]>,
    /// The real name of what was imported under another.
    aliases: BTreeMap<&'a str, &'a str>,
    /// Somewhere the code lists a directory.
    lists: bool,
    /// Its only database lasts no longer than it does.
    in_memory: bool,
    extra_fs: bool,
    /// Without the module for processes, `exec` or `run` is some other function.
    imports_processes: bool,
}

impl<'a> Scanner<'a, '_> {
    fn visit(&mut self, at: usize) {
        let (name, after) = match self.tokens[at..] {
            [Token::Shell(command), ..] => return self.launch(Launch::bash(command)),
            [Token::Name(name), Token::Name("as"), Token::Name(alias), ..] => return self.alias(alias, name),
            // As in `fs["rmSync"](…)` or `getattr(shutil, "rmtree")(…)`.
            [Token::Text(name, _), Token::Mark(b']' | b')'), Token::Mark(b'('), ..] => {
                (name, &self.tokens[at + 2..])
            }
            [Token::Name(name @ "rimraf"), Token::Mark(b'.'), Token::Name("sync"), ref after @ ..]
            | [
                Token::Text(name @ "rimraf", _),
                Token::Mark(b')'),
                Token::Mark(b'.'),
                Token::Name(_),
                ref after @ ..,
            ]
            | [Token::Text(name @ "unlink", _), ref after @ ..]
            | [Token::Name(name), ref after @ ..] => (self.aliases.get(name).copied().unwrap_or(name), after),
            _ => return,
        };
        if let [Token::Mark(b'='), rest @ ..] = after
            && rest.first() != Some(&Token::Mark(b'='))
        {
            let value = self.value(enclosed(rest, true));
            self.variables.insert(name, value);
            if rest.first() == Some(&Token::Mark(b'[')) {
                self.arrays.insert(name, enclosed(rest, true));
            }
        }
        let before = &self.tokens[at.saturating_sub(12)..at];
        let before =
            before.rsplit(|token| matches!(token, Token::Mark(b'\n' | b';'))).next().unwrap_or_default();
        let defines = matches!(before.last(), Some(Token::Name("def" | "function" | "sub" | "import")));
        let Some(kind) = kind(name).filter(|_| !defines) else { return };
        let arguments = match after {
            [Token::Mark(b'('), rest @ ..] | [Token::Mark(b'!'), Token::Mark(b'('), rest @ ..] => {
                enclosed(rest, false)
            }
            [Token::Text(..), ..] => enclosed(after, true),
            [Token::Mark(b':'), ..] if mentions(before, "runCommand adminCommand") => &[],
            // As in `map(shutil.rmtree, paths)`.
            [Token::Mark(b','), rest @ ..] if mentions(before, "map array_map") => enclosed(rest, true),
            _ if matches!(self.tongue, Tongue::Ruby | Tongue::Perl) => enclosed(after, true),
            _ => return,
        };
        self.called(&Site { kind, name, before, arguments });
    }

    fn alias(&mut self, alias: &'a str, name: &'a str) {
        self.aliases.extend(kind(name).map(|_| (alias, name)));
    }

    fn called(&mut self, site: &Site<'a>) {
        let Site { kind, name, before, arguments } = *site;
        let is_recursive = arguments.windows(3).any(|three| {
            matches!(
                three,
                [
                    Token::Name("recursive") | Token::Text("recursive", _),
                    _,
                    Token::Name("true" | "True" | "TRUE") | Token::Mark(b'!')
                ]
            )
        });
        let removes_file = name.starts_with("unlink")
            || name == "rmSync"
            || (name != "rmdir" && mentions(before, "os File FileUtils fs"));
        match kind {
            _ if site.wipes_records(self.tongue) && !self.stored => {
                self.call.destroy(Family::Database, "drops or empties stored data", Loss::External);
            }
            Kind::RemovesTree => self.remove_tree(arguments),
            Kind::Removes if is_recursive || (self.extra_fs && name == "remove") => {
                self.remove_tree(arguments)
            }
            Kind::Removes
                if removes_file
                    && self.lists
                    && !self.stored
                    && self.value(arguments).origin == Origin::Unknown =>
            {
                self.call.destroy_files("deletes every file that it lists", &[&Value::many([])], false);
            }
            Kind::Evaluates | Kind::Runs
                if kind == Kind::Evaluates || (name, self.tongue) == ("exec", Tongue::Python) =>
            {
                if let Some(text) =
                    arguments.first().and_then(|token| token.string()).filter(|_| !self.evaluated)
                {
                    scan_text(self.call, &text, self.tongue, self.stored, true);
                }
            }
            Kind::Queries if before.ends_with(&[Token::Name("os"), Token::Mark(b'.')]) => self.run(arguments),
            Kind::Queries => self.query(arguments),
            Kind::Runs
                if before.iter().any(|token| matches!(token, Token::Name("db" | "Database" | "session"))) =>
            {
                self.query(arguments)
            }
            Kind::Runs if self.imports_processes || !is_listed("exec run call spawn", name) => {
                self.run(arguments)
            }
            _ => {}
        }
    }

    /// The statement is the first argument that holds text; the others are a connection or its parameters.
    fn query(&mut self, arguments: &[Token<'a>]) {
        let text_of = |token: &Token| token.string().or_else(|| Some(self.variable(*token)?.text.clone()));
        let pieces = arguments.split(|token| *token == Token::Mark(b','));
        let mut texts = pieces.map(|piece| piece.iter().filter_map(text_of).collect::<Vec<_>>().join(" x "));
        let statement = texts.find(|text| text.contains(' ')).filter(|_| !self.stored && !self.in_memory);
        if let Some(summary) = statement.and_then(|statement| sql::destruction(&statement)) {
            self.call.destroy(Family::Database, summary, Loss::External);
        }
    }

    fn remove_tree(&mut self, arguments: &[Token<'a>]) {
        let first = enclosed(arguments, true);
        let target = self.value(
            first
                .split(|token| *token == Token::Mark(b','))
                .next()
                .filter(|one| !one.contains(&Token::Mark(b'(')))
                .unwrap_or(first),
        );
        if target.is_known() || !self.stored {
            self.call.destroy_files("deletes a directory with all that is in it", &[&target], false);
        }
    }

    /// A command line in one string, or a program and its arguments in several.
    fn run(&mut self, arguments: &[Token<'a>]) {
        let is_keyword = |pair: &[Token]| {
            matches!(pair, [Token::Name(_), Token::Mark(b'=' | b':')] | [Token::Mark(b'{'), _])
        };
        let (positional, keywords) =
            arguments.split_at(arguments.windows(2).position(is_keyword).unwrap_or(arguments.len()));
        let positional = match positional {
            [Token::Name(name), ..] => self.arrays.get(name).copied().unwrap_or(positional),
            _ => positional,
        };
        let pieces = positional.split(|token| matches!(token, Token::Mark(b',' | b'[' | b']' | b'\n')));
        let words: Vec<_> = pieces.filter(|piece| !piece.is_empty()).map(|piece| self.value(piece)).collect();
        if words.is_empty() || (self.stored && !words.iter().all(Value::is_known)) {
            return;
        }
        let mut launch = match &words[..] {
            [line, ..] if line.text.contains(' ') => Launch::bash(&line.text),
            _ => Launch::words(words),
        };
        if let Some(at) = keywords.iter().position(|token| matches!(token, Token::Name("cwd" | "chdir"))) {
            let dir = keywords[at + 1..]
                .get(1..)
                .unwrap_or_default()
                .split(|token| matches!(token, Token::Mark(b',' | b'}')))
                .next();
            launch.place = Some(self.call.place.enter(&self.value(dir.unwrap_or_default())));
        }
        self.launch(launch);
    }

    fn launch(&mut self, launch: Launch) {
        self.call.launch(Launch { hidden: true, stdin: Some(Stream::Unknown), ..launch });
    }

    fn variable(&self, token: Token) -> Option<&Value> {
        if let Token::Name(name) = token {
            self.variables.get(name).filter(|value| value.text.len() < 4096)
        } else {
            None
        }
    }

    /// What an expression comes to. The parts that aren't known are written as shell variables.
    fn value(&self, expression: &[Token<'a>]) -> Value {
        let is_temporary = |token: &Token| match token {
            Token::Name(name) if kind(name) == Some(Kind::MakesTemporary) => true,
            _ => self.variable(*token).is_some_and(|value| value.origin == Origin::Temporary),
        };
        let is_decoration = |token: &&Token| {
            matches!(
                token,
                Token::Mark(b'(' | b')' | b'$' | b'.')
                    | Token::Name("Path" | "pathlib" | "str" | "Pathname" | "new" | "split" | "shlex")
            )
        };
        let bare: Vec<_> = expression.iter().filter(|token| !is_decoration(token)).collect();
        match bare[..] {
            _ if expression.iter().any(is_temporary) => Value::new("$(mktemp)", Origin::Temporary),
            [token @ Token::Text(_, false)] => Value::known(token.string().unwrap_or_default()),
            [token] if let Some(value) = self.variable(*token) => value.clone(),
            _ => {
                let pieces = bare.iter().filter(|token| !matches!(token, Token::Mark(_)));
                let text: String = pieces
                    .map(|token| token.string().map_or("$value".into(), |text| hide_fields(&text)))
                    .collect();
                Value::new(if text.is_empty() { "$value".into() } else { text }, Origin::Unknown)
            }
        }
    }
}

/// `{name}`, `#{name}` and `%s` stand for values that we don't have.
fn hide_fields(text: &str) -> String {
    text.replace("${", "{")
        .replace("#{", "{")
        .replace("{}", "{0x}")
        .replace('{', "${")
        .replace("%s", "$value")
}

/// The tokens up to the bracket that closes them, or with `to_line_end` to the end of the statement.
fn enclosed<'a, 't>(tokens: &'a [Token<'t>], to_line_end: bool) -> &'a [Token<'t>] {
    let (tokens, mut depth) = (&tokens[..tokens.len().min(MAX_ARGUMENT_TOKENS)], 0);
    let end = tokens.iter().position(|token| {
        match token {
            Token::Mark(b'(' | b'[' | b'{') => depth += 1,
            Token::Mark(b')' | b']' | b'}') => depth -= 1,
            _ => {}
        }
        depth < 0 || (depth == 0 && to_line_end && matches!(token, Token::Mark(b'\n' | b';')))
    });
    &tokens[..end.unwrap_or(tokens.len())]
}

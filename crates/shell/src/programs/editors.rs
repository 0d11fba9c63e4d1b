//! `sed` and `awk`, whose scripts may print, write files or run commands.

use super::code::{self, Tongue};
use super::output;
use crate::call::{Call, Launch};
use crate::options::{Options, Style};
use crate::value::{Stream, Value};
use crate::{Effect, Operand, Role};

pub fn sed(call: &mut Call) {
    // BSD's `-i ''` has its suffix in a word of its own.
    let mut arguments = call.arguments.to_vec();
    if let Some(at) = arguments.windows(2).position(|pair| {
        pair[0].text.starts_with('-') && pair[0].text.ends_with('i') && pair[1].text.is_empty()
    }) {
        arguments.remove(at + 1);
    }
    let options =
        Options::parse(&arguments, Style::Gnu, "-e --e[xpression] -f --fi[le] -l --line-length -i?");
    let mut files = options.words();
    let mut scripts: Vec<_> = options.values("-e --e[xpression]").collect();
    if scripts.is_empty() && !options.has("-f --fi[le]") && !files.is_empty() {
        scripts.push(files.remove(0));
    }
    let script = scripts.iter().map(|script| script.text.as_str()).collect::<Vec<_>>().join("\n");
    let acts = options.has("-f --fi[le]") || SedScript(&script).acts(call);
    if options.has("-i --i[n-place]") {
        call.set_role(if acts { Role::Opaque } else { Role::Transparent });
        return edit_in_place(call, &files, options.value("-i --i[n-place]"));
    }
    output::filter(call);
    call.set_role(Role::Opaque);
    call.looks_unless(acts);
    if !acts && !call.does.read_only && scripts.iter().all(|script| script.is_known()) {
        call.set_role(Role::Transparent);
    }
    if !matches!(call.does.output, Stream::Text(_) | Stream::File(_)) {
        let replacement = script.strip_prefix('s').and_then(|rest| rest.split(rest.chars().next()?).nth(2));
        call.does.output = generated(replacement.unwrap_or("").split(['&', '\\']).next().unwrap_or(""));
    }
    call.does.reads = files.iter().filter_map(|file| call.path(file)).collect();
}

/// `suffix` names a backup of each file.
pub fn edit_in_place(call: &mut Call, files: &[&Value], suffix: Option<&Value>) {
    for file in files {
        match (suffix.filter(|suffix| !suffix.text.is_empty()), call.path(file)) {
            (None, _) => {}
            (Some(suffix), Some(path)) if suffix.is_known() && !suffix.text.contains(['*', '/']) => {
                call.write(
                    &Value::known(file.text.clone() + &suffix.text),
                    Effect::Copy { from: Operand::Path(path) },
                );
            }
            (Some(_), _) => call.does.writes_unknown = true,
        }
        call.write(file, Effect::Modify);
    }
}

/// What is left to read of a script.
struct SedScript<'a>(&'a str);

impl SedScript<'_> {
    /// Whether it may write a file or run a command.
    fn acts(mut self, call: &mut Call) -> bool {
        let mut acts = false;
        while let Some(command) = self.next() {
            match command {
                '/' => self.skip_to('/'),
                '\\' => self.next().into_iter().for_each(|delimiter| self.skip_to(delimiter)),
                's' | 'y' => {
                    self.next()
                        .into_iter()
                        .flat_map(|delimiter| [delimiter; 2])
                        .for_each(|end| self.skip_to(end));
                    acts |= self.take_until(&[';', '\n', '}']).contains(['w', 'e']);
                }
                'e' => {
                    acts = true;
                    call.does
                        .launches
                        .push(Launch { hidden: true, ..Launch::bash(self.take_until(&['\n'])) });
                }
                'a' | 'i' | 'c' | 'r' | 'R' | '#' => self.skip_to('\n'),
                ':' | 'b' | 't' | 'T' => drop(self.take_until(&[';', '\n'])),
                _ => acts |= !"0123456789$,+~!IM \t\n;{}pPdDgGhHlnNqQxzF=".contains(command),
            }
        }
        acts
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.0.chars();
        let next = characters.next();
        self.0 = characters.as_str();
        next
    }

    fn take_until(&mut self, ends: &[char]) -> String {
        let (taken, rest) = self.0.split_at(self.0.find(ends).unwrap_or(self.0.len()));
        self.0 = rest;
        taken.to_owned()
    }

    fn skip_to(&mut self, end: char) {
        while let Some(character) = self.next().filter(|&character| character != end) {
            if character == '\\' {
                self.next();
            }
        }
    }
}

pub fn awk(call: &mut Call) {
    let options = Options::parse(
        call.arguments,
        Style::Posix,
        "-F -v -f -e -i -E -l --file --source --include --assign",
    );
    let Some(program) = options
        .words()
        .first()
        .copied()
        .filter(|_| options.given.iter().all(|given| matches!(&*given.name, "-F" | "-v")))
    else {
        return;
    };
    // Before any `print`, a `>` can only compare.
    let redirects = program.text.split_once("print").is_some_and(|(_, rest)| rest.contains('>'));
    let pipes = program.text.replace("||", "").contains('|');
    call.looks_unless(
        redirects
            || pipes
            || program.text.contains("system")
            || program.text.contains('@')
            || !program.is_known(),
    );
    if program.text.contains("system") {
        code::scan(call, &program.text, Tongue::Awk, false);
    }
    let printed = program.text.split_once("print").and_then(|(_, rest)| rest.split('"').nth(1));
    call.does.output = generated(printed.unwrap_or("").split(['%', '\\']).next().unwrap_or(""));
}

/// Lines that start with `prefix`, which may be meant for a shell. The rest is written as a list that we can't see.
fn generated(prefix: &str) -> Stream {
    match prefix {
        "" => Stream::Items(vec![Value::many([])]),
        _ => Stream::Text(Value { text: format!("{prefix}$(cat lines)"), ..Value::many([]) }),
    }
}

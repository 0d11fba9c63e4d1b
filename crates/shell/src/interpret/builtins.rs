//! Commands that change the shell itself: its directory, variables and traps.

use std::mem;
use std::rc::Rc;

use super::{Interpreter, WORD_COST};
use crate::Role;
use crate::options::{Options, Style};
use crate::syntax::{Language, Node, Statements};
use crate::value::{Place, Stream, Value};

impl Interpreter<'_> {
    /// False if `name` is not one of them.
    pub fn builtin(&mut self, name: &str, arguments: &[Value], stdin: &Stream) -> bool {
        match name {
            "cd" | "chdir" | "pushd" | "set-location" | "push-location" => self.change_directory(arguments),
            "sl" if self.frame.language == Language::PowerShell => self.change_directory(arguments),
            "popd" | "pop-location" => self.change_directory(&[Value::known("-")]),
            "read" | "mapfile" | "readarray" => self.read(arguments, stdin),
            "printf"
                if let [option, name, format @ ..] = arguments
                    && option.text == "-v" =>
            {
                self.print_to(name, format)
            }
            "getopts" => arguments.iter().skip(1).for_each(|name| self.scope.set(&name.text, None)),
            "unset" => self.unset(arguments),
            "set" => self.set(arguments),
            "shift" => self.shift(arguments),
            // After `cd dir || exit`, the shell is in `dir` or gone.
            "exit" | "return" | "continue" | "break" => self.frame.before_cd = None,
            "alias" => arguments.iter().for_each(|definition| self.alias(&definition.text)),
            "set-alias" | "new-alias" | "sal" if self.frame.language == Language::PowerShell => {
                if let [name, command] = Options::parse(arguments, Style::Cmdlet, "-scope").words()[..] {
                    self.alias(&format!("{}={}", name.text.to_ascii_lowercase(), command.text));
                }
            }
            "trap" => {
                let options = Options::parse(arguments, Style::Posix, "");
                self.traps.extend(
                    options.words().first().filter(|code| code.text != "-").map(|code| code.text.clone()),
                );
                self.analysis.read_only = false;
            }
            _ => return false,
        }
        true
    }

    fn change_directory(&mut self, arguments: &[Value]) {
        let mut options = Options::parse(arguments, Style::Cmdlet, "-path -literalpath -erroraction -ea");
        options
            .operands
            .retain(|operand| self.frame.language != Language::Cmd || !operand.value.text.starts_with('/'));
        let home = self.lookup("HOME").and_then(|mut values| values.pop());
        let dir = options.value("-path -literalpath").or(options.words().first().copied()).or(home.as_ref());
        let place = match dir {
            _ if self.frame.place == Place::Remote => return,
            Some(dir) if dir.text == "-" => self.frame.previous.take().unwrap_or(Place::Unknown),
            Some(dir) if self.frame.language == Language::Bash => {
                self.frame.place.enter(&self.substitute(dir.clone()))
            }
            Some(dir) => self.frame.place.enter(&Value { text: dir.text.replace('\\', "/"), ..dir.clone() }),
            None => Place::Unknown,
        };
        self.disk.lookups += 2;
        let old = mem::replace(&mut self.frame.place, place);
        self.frame.before_cd.get_or_insert_with(|| old.clone());
        self.frame.previous = dir.is_some_and(|dir| dir.text != "-").then_some(old);
        self.analysis.changes_directory |= self.frame.declares();
    }

    /// The shell goes on after a `cd` that failed, in the old directory.
    pub fn check_directory(&mut self) {
        let Some(before) = self.frame.before_cd.take().filter(|_| !self.frame.exits_on_error) else { return };
        let Some(dir) = self.frame.place.path() else { return };
        let mut made = self.analysis.directories.iter().rev().take(64);
        if made.any(|(_, made)| made.starts_with(dir)) || dir.is_dir() {
            return;
        }
        let mut earlier = self.commands.iter().rev().take(64);
        let may_have_made_it = self.frame.hidden
            || !self.analysis.writes.is_empty()
            || earlier.any(|command| command.role != Role::Transparent);
        self.frame.place = if may_have_made_it { Place::Unknown } else { before };
    }

    fn read(&mut self, arguments: &[Value], stdin: &Stream) {
        let names: Vec<_> = arguments.iter().filter(|argument| !argument.text.starts_with('-')).collect();
        if let ([name], Stream::Text(text)) = (&names[..], stdin)
            && text.is_literal()
            && text.text.lines().nth(1).is_none()
            && arguments.iter().all(|argument| argument.text == "-r" || argument.text == name.text)
        {
            self.work += text.text.len();
            return self.scope.set_one(&name.text, Value::known(text.text.trim()));
        }
        let items = stdin.items();
        self.work += items.len() * WORD_COST;
        let line = match &items[..] {
            _ if matches!(stdin, Stream::Empty) => None,
            [only] if !only.is_literal() => Some(only.clone()),
            _ => Some(Value::many([])),
        };
        let line: Option<Rc<[Value]>> = line.map(|line| [line].into());
        for name in names {
            self.scope.set(&name.text, line.clone());
        }
    }

    fn print_to(&mut self, name: &Value, format: &[Value]) {
        let words = [&[Value::known("printf")], format].concat();
        let printed = self.nested(|shell| shell.run(words, Vec::new(), &Stream::Empty, None));
        self.analysis.read_only = false;
        self.scope.set(&name.text, if let Stream::Text(text) = printed { Some([text].into()) } else { None });
    }

    fn unset(&mut self, names: &[Value]) {
        for name in names {
            self.scope.set(&name.text, None);
            self.scope.define(&name.text, None);
        }
    }

    fn set(&mut self, arguments: &[Value]) {
        let options = Options::parse(arguments, Style::Posix, "-o");
        self.frame.exits_on_error |= options.has("-e") || options.texts("-o").any(|name| name == "errexit");
        match options.starting_at(0) {
            [first, ..] if first.text.starts_with('+') => {
                self.frame.exits_on_error &= !first.text.contains('e')
            }
            [] if options.dashes.is_none() => {}
            parameters => self.scope.set("@", Some(parameters.into())),
        }
    }

    fn shift(&mut self, arguments: &[Value]) {
        let count = arguments.first().map_or(Some(1), |count| count.text.parse().ok());
        let shifted = self
            .scope
            .variable("@")
            .zip(count)
            .and_then(|(all, count)| Some(Rc::<[Value]>::from(all.get(count..)?)));
        self.work +=
            shifted.iter().flat_map(|values| &**values).map(|value| value.text.len() + 1).sum::<usize>();
        self.scope.set("@", shifted);
    }

    fn alias(&mut self, definition: &str) {
        if let Some((name, text)) = definition.split_once('=') {
            let text = format!("{text} \"$@\"");
            let body =
                Statements::of(&text, Language::Bash).map_while(|statement| self.admit(statement)).collect();
            self.define(name, &Rc::new(Node::Sequence(body)));
        }
    }
}

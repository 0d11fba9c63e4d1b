//! Simple commands: their assignments and redirections, the program's behaviour, and what it runs in turn.

use std::mem;
use std::rc::Rc;

use gateguard_host::text;

use super::{COMMAND_COST, Interpreter, MAX_WORK, WORD_COST};
use crate::call::{Behavior, Call, Code, Launch, MAX_LAUNCHES};
use crate::options::is_listed;
use crate::query::program_name;
use crate::syntax::{Assignment, Language, Node, Redirect, Simple};
use crate::value::{MAX_WORDS, Origin, Place, Stream, Value};
use crate::{Command, Destruction, Family, Role, programs};

/// Variables that change how a program prints, and never what it runs.
const COSMETIC_VARIABLES: &str =
    "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE TZ NO_COLOR CLICOLOR TERM COLUMNS IFS";

/// Where a command's input comes from and its output goes.
#[derive(Default)]
struct Plumbing {
    stdin: Option<Stream>,
    /// Each file, and whether it is appended to.
    outputs: Vec<(Value, bool)>,
}

impl Interpreter<'_> {
    pub fn simple(&mut self, simple: &Simple, stdin: &Stream) -> Stream {
        let words = self.expand_all(&simple.words);
        let lasting = simple.declares || words.is_empty();
        let mut environment = Vec::new();
        for assignment in &simple.assignments {
            let values = self.assigned_values(assignment);
            if lasting {
                self.assign(&assignment.name, values, words.first().is_some_and(|word| word.text == "local"));
            } else {
                environment.push((assignment.name.clone(), Value::join(&*values)));
            }
            let is_own = lasting && !simple.declares && is_private_name(&assignment.name);
            self.analysis.read_only &= is_own || is_listed(COSMETIC_VARIABLES, &assignment.name);
        }
        self.with_redirects(&simple.redirects, stdin, |shell, stdin| {
            if words.is_empty() {
                // `$(< file)`
                return if simple.redirects.is_empty() { Stream::Empty } else { stdin.clone() };
            }
            shell.run(words, environment, stdin, Some(&simple.source))
        })
    }

    fn assigned_values(&mut self, assignment: &Assignment) -> Rc<[Value]> {
        let old = || {
            self.lookup(&assignment.name)
                .unwrap_or_else(|| vec![Value::new(format!("${}", assignment.name), Origin::Unknown)])
        };
        let mut values = assignment.appends.then(old).unwrap_or_default();
        self.work += values.iter().map(|value| value.text.len() + WORD_COST).sum::<usize>();
        if assignment.is_list {
            values.extend(self.expand_all(&assignment.values));
            return values.into();
        }
        let new = assignment.values.iter().map(|word| Stream::Text(self.expand_whole(word)));
        match values.pop().map(Stream::Text).into_iter().chain(new).reduce(Stream::then) {
            Some(Stream::Text(value)) => [without_self_reference(value, &assignment.name)].into(),
            _ => Rc::default(),
        }
    }

    fn assign(&mut self, name: &str, values: Rc<[Value]>, is_local: bool) {
        self.work += (1 + values.len()) * COMMAND_COST;
        if is_local {
            self.locals.push((name.to_owned(), self.scope.variable(name)));
        }
        self.scope.set(name, Some(values));
    }

    pub fn redirected(&mut self, body: &Node, redirects: &[Redirect], stdin: &Stream) -> Stream {
        self.with_redirects(redirects, stdin, |shell, stdin| shell.evaluate(body, stdin))
    }

    fn with_redirects(
        &mut self,
        redirects: &[Redirect],
        stdin: &Stream,
        body: impl FnOnce(&mut Self, &Stream) -> Stream,
    ) -> Stream {
        if redirects.is_empty() {
            return body(self, stdin);
        }
        let plumbing = self.plumbing(redirects);
        // The shell opens the files before the command runs, and where it stands now.
        let mut keys = Vec::new();
        let mut writes_unknown = false;
        for (file, appends) in &plumbing.outputs {
            let mut call = self.call("", file, &[], stdin);
            call.only_looks();
            call.write_content(file, &Stream::Unknown, *appends);
            keys.extend(
                call.file_key(file).filter(|_| !file.text.starts_with("/dev/")).map(|key| (key, *appends)),
            );
            let does = call.does;
            self.analysis.read_only &=
                does.writes.is_empty() && !does.writes_unknown && file.origin != Origin::Temporary;
            writes_unknown |= self.apply(does, &[Value::known(">"), file.clone()], None) == Role::Opaque;
        }
        let (first, captured) = (self.commands.len(), self.frame.captured);
        self.frame.captured |= !keys.is_empty();
        let output = body(self, plumbing.stdin.as_ref().unwrap_or(stdin));
        self.frame.captured = captured;
        if writes_unknown {
            self.commands[first..].iter_mut().for_each(|command| command.role = Role::Opaque);
            if self.commands.len() == first {
                self.push_opaque(">");
            }
        }
        if let Stream::Text(text) = &output {
            self.work += keys.len() * text.text.len();
            keys.into_iter()
                .take_while(|_| self.work <= MAX_WORK)
                .for_each(|(key, appends)| self.disk.record(key, &text.text, appends));
        }
        output
    }

    fn plumbing(&mut self, redirects: &[Redirect]) -> Plumbing {
        let mut plumbing = Plumbing::default();
        for redirect in redirects {
            match redirect {
                Redirect::Input(word) => {
                    let file = self.expand_whole(word);
                    let key = self.call("", &file, &[], &Stream::Empty).file_key(&file);
                    plumbing.stdin = Some(key.map_or(Stream::Unknown, Stream::File));
                }
                Redirect::Text(body) => {
                    self.dynamic = true;
                    plumbing.stdin = Some(Stream::Text(
                        body.get().map(|word| self.expand_whole(word)).unwrap_or_default(),
                    ));
                }
                Redirect::Output { target, appends } => {
                    let files = self.expand_all(std::slice::from_ref(target));
                    plumbing.outputs.extend(files.into_iter().map(|file| (self.substitute(file), *appends)));
                }
            }
        }
        plumbing
    }

    fn call<'c>(
        &'c mut self,
        name: &'c str,
        program: &'c Value,
        arguments: &'c [Value],
        stdin: &'c Stream,
    ) -> Call<'c> {
        let (place, language) = (self.frame.place.clone(), self.frame.language);
        Call {
            name,
            program,
            arguments,
            stdin,
            place,
            language,
            disk: &mut self.disk,
            does: Behavior::default(),
        }
    }

    pub fn push_opaque(&mut self, text: &str) {
        let command = self.command(&[Value::known(text)], &[], Role::Opaque);
        self.commands.push(command);
    }

    fn command(&self, words: &[Value], environment: &[(String, Value)], role: Role) -> Command {
        Command {
            words: words.iter().map(|word| word.text.clone()).collect(),
            environment: environment.iter().map(|(name, value)| (name.clone(), value.text.clone())).collect(),
            cwd: self.frame.place.path().map(Into::into),
            role,
            inner: Vec::new(),
        }
    }

    /// A word that holds the placeholder of `find` or `xargs` takes on what that stands for.
    pub fn substitute(&self, word: Value) -> Value {
        match self.frame.placeholder.as_deref() {
            Some((mark, value)) if word.text == *mark => Value { text: word.text, ..value.clone() },
            Some((mark, _)) if word.text.contains(mark) => Value { text: word.text, ..Value::many([]) },
            _ => word,
        }
    }

    /// `source` is the text of a command that the shell itself runs; only there can a name be a function's.
    pub fn run(
        &mut self,
        words: Vec<Value>,
        environment: Vec<(String, Value)>,
        stdin: &Stream,
        source: Option<&str>,
    ) -> Stream {
        let words: Vec<_> = words.into_iter().map(|word| self.substitute(word)).collect();
        let Some((program, arguments)) = words.split_first() else { return Stream::Empty };
        if let Some(output) = source.and_then(|_| self.call_function(program, arguments, stdin)) {
            return output;
        }
        // Each word may become a path below the working directory.
        self.work += COMMAND_COST
            + words.len() * self.frame.place.path().map_or(0, |cwd| cwd.as_os_str().len() / 64 * WORD_COST);
        if self.is_exhausted() {
            return Stream::Unknown;
        }
        let name = program_name(&program.text);
        let mut command = self.command(&words, &environment, Role::Transparent);
        if program.is_known() && !program.text.contains('/') && self.builtin(&name, arguments, stdin) {
            self.commands.push(command);
            return Stream::Empty;
        }
        self.work += match stdin {
            Stream::Text(text) => text.text.len(),
            Stream::Items(items) => items.len() * WORD_COST,
            _ => 0,
        };
        let mut call = self.call(&name, program, arguments, stdin);
        programs::describe(&mut call);
        let mut does = call.does;
        self.work += does.work;
        self.limit(does.launches.len(), MAX_LAUNCHES);
        let (launches, mut output) = (mem::take(&mut does.launches), mem::take(&mut does.output));
        self.analysis.read_only &= does.read_only;
        command.role = self.apply(does, &words, source);
        let outer = mem::take(&mut self.commands);
        for mut launch in launches {
            self.work += environment.len() * WORD_COST;
            if self.is_exhausted() {
                break;
            }
            launch.environment.splice(..0, environment.iter().cloned());
            let launched = self.nested(|shell| shell.launch(launch, stdin));
            output = if command.role == Role::Wrapper { launched } else { output };
        }
        command.inner = mem::replace(&mut self.commands, outer);
        self.commands.push(command);
        output
    }

    pub fn call_function(&mut self, name: &Value, arguments: &[Value], stdin: &Stream) -> Option<Stream> {
        let name = if self.frame.language == Language::Bash {
            name.text.clone()
        } else {
            name.text.to_ascii_lowercase()
        };
        let body = self.scope.function(&name).filter(|_| !self.running.contains(&name))?;
        let (outer, locals) = (self.scope.variable("@"), self.locals.len());
        self.scope.set("@", Some(arguments.into()));
        self.running.push(name);
        let output = self.evaluate(&body, stdin);
        self.running.pop();
        for (name, hidden) in self.locals.split_off(locals).into_iter().rev() {
            self.scope.set(&name, hidden);
        }
        self.scope.set("@", outer);
        Some(output)
    }

    /// Adds what a program does to the analysis, and returns its role.
    fn apply(&mut self, mut does: Behavior, words: &[Value], source: Option<&str>) -> Role {
        does.writes_unknown |= !self.frame.declares() && !does.writes.is_empty();
        let role = does.role();
        let kept = does.writes.len() + does.reads.len() + does.directories.len() + does.harms.len();
        self.work += (2 * kept + 4 * usize::from(does.search.is_some())) * COMMAND_COST;
        self.analysis.detaches |= does.detaches && self.frame.place != Place::Remote;
        for (family, summary, loss) in does.harms {
            let command = display(words);
            self.work += command.len() + 8 * COMMAND_COST;
            let is_lost = !self.frame.throwaway || family != Family::Files;
            if is_lost && !self.is_exhausted() && self.reported.insert(format!("{command}{summary}{loss:?}"))
            {
                self.analysis.destructions.push(Destruction {
                    family,
                    summary: summary.into(),
                    command,
                    loss,
                });
            }
        }
        if self.frame.declares() {
            let analysis = &mut self.analysis;
            analysis.directories.extend(does.directories.into_iter().map(|dir| (analysis.writes.len(), dir)));
            analysis.writes.append(&mut does.writes);
            analysis.reads.extend(does.reads.into_iter().filter(|_| !self.frame.captured));
            analysis.searches.extend(does.search.map(|mut search| {
                search.text = source.map_or_else(|| display(words), str::to_owned);
                search
            }));
        }
        role
    }

    fn launch(&mut self, launch: Launch, stdin: &Stream) -> Stream {
        let Launch { code, place, environment, stdin: own_stdin, placeholder, same_shell, hidden, throwaway } =
            launch;
        let stdin = own_stdin.as_ref().unwrap_or(stdin);
        let start = |shell: &mut Self| {
            let was_hidden = shell.frame.hidden;
            shell.frame.hidden |= hidden;
            shell.frame.throwaway |= throwaway;
            shell.frame.placeholder = placeholder.map(Rc::new).or(shell.frame.placeholder.take());
            if let Some(place) = place.filter(|_| shell.frame.place != Place::Remote) {
                shell.frame.place = place;
            }
            let output = shell.run_code(code, environment, stdin);
            shell.frame.hidden = was_hidden;
            output
        };
        if same_shell { start(self) } else { self.subshell(start) }
    }

    fn run_code(&mut self, code: Code, environment: Vec<(String, Value)>, stdin: &Stream) -> Stream {
        match code {
            Code::Words(words) => {
                self.limit(words.len(), MAX_WORDS);
                self.work += words.iter().map(|word| word.text.len() + WORD_COST).sum::<usize>();
                self.run(words, environment, stdin, None)
            }
            // A script that runs itself adds nothing new.
            Code::Text { text, .. }
                if self.running.iter().filter(|running| **running == text).count() > 1 =>
            {
                Stream::Unknown
            }
            Code::Text { text, language, arguments } => {
                environment.into_iter().for_each(|(name, value)| self.scope.set_one(&name, value));
                if let Some((script, arguments)) = arguments.split_first() {
                    self.scope.set_one("0", script.clone());
                    self.scope.set_one("psscriptroot", programs::dirname(script));
                    self.scope.set("@", Some(arguments.into()));
                }
                self.frame.language = language;
                self.running.push(text.clone());
                let output = self.evaluate_text(&text, stdin);
                self.running.pop();
                output
            }
        }
    }
}

/// Words as a command line.
fn display(words: &[Value]) -> String {
    let quoted = words.iter().map(|word| match word.text.as_str() {
        plain if !word.is_known() || !(plain.is_empty() || plain.contains([' ', '\n', ';', '\'', '"'])) => {
            plain.into()
        }
        other => text::shell_word(other),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// A plain name in lower case is the command's own. Others, such as `PATH` or `env:path`, may steer a program.
fn is_private_name(name: &str) -> bool {
    !matches!(name, "" | "path") && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

/// In `X="$X more"`, an unknown `$X` is the earlier value, and must not lead back here when the text is run.
fn without_self_reference(mut value: Value, name: &str) -> Value {
    if value.origin == Origin::Unknown {
        for sigil in ["$", "${"] {
            value.text = value.text.replace(&format!("{sigil}{name}"), &format!("{sigil}earlier_{name}"));
        }
    }
    value
}

//! One program with its arguments, and what its handler finds that it does.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::disk::Disk;
use crate::options::{Options, Style};
use crate::syntax::Language;
use crate::value::{Origin, Place, Stream, Target, Value};
use crate::{Effect, Family, Loss, Operand, Role, Search, Write};

/// A program that runs more commands than this is too large to read, so no more are kept.
pub const MAX_LAUNCHES: usize = 10_000;

pub struct Call<'a> {
    /// In lower case, without a directory.
    pub name: &'a str,
    pub program: &'a Value,
    pub arguments: &'a [Value],
    pub stdin: &'a Stream,
    pub place: Place,
    pub language: Language,
    pub disk: &'a mut Disk,
    pub does: Behavior,
}

#[derive(Default)]
pub struct Behavior {
    /// `None` until a handler vouches for it.
    role: Option<Role>,
    pub read_only: bool,
    /// It writes where the text doesn't say.
    pub writes_unknown: bool,
    pub detaches: bool,
    pub reads: Vec<PathBuf>,
    pub search: Option<Search>,
    pub writes: Vec<Write>,
    pub directories: Vec<PathBuf>,
    pub harms: Vec<(Family, Cow<'static, str>, Loss)>,
    pub launches: Vec<Launch>,
    pub output: Stream,
    /// What it cost to find this out, in the interpreter's units.
    pub work: usize,
    /// How often one section of the tables has handed the command to another.
    pub handovers: u8,
}

impl Behavior {
    pub fn role(&self) -> Role {
        self.role.filter(|_| !self.writes_unknown).unwrap_or(Role::Opaque)
    }
}

/// Something that a program runs in turn.
pub struct Launch {
    pub code: Code,
    /// Where it runs, if not where the program does.
    pub place: Option<Place>,
    pub environment: Vec<(String, Value)>,
    /// What it reads, if not what the program does.
    pub stdin: Option<Stream>,
    /// Text that stands for a value in every word, as `{}` does for `find`.
    pub placeholder: Option<(String, Value)>,
    /// Its `cd` and its variables last.
    pub same_shell: bool,
    /// It isn't the call's own text, so it declares no writes and earns no credit.
    pub hidden: bool,
    /// It runs in a fresh container, whose files are no loss.
    pub throwaway: bool,
}

pub enum Code {
    Words(Vec<Value>),
    /// The arguments start with `$0`; without any, the caller's stay.
    Text {
        text: String,
        language: Language,
        arguments: Vec<Value>,
    },
}

impl Launch {
    pub fn words(words: impl Into<Vec<Value>>) -> Self {
        Self::of(Code::Words(words.into()))
    }

    pub fn text(text: impl Into<String>, language: Language, arguments: Vec<Value>) -> Self {
        Self::of(Code::Text { text: text.into(), language, arguments })
    }

    pub fn bash(text: impl Into<String>) -> Self {
        Self::text(text, Language::Bash, Vec::new())
    }

    fn of(code: Code) -> Self {
        Self {
            code,
            place: None,
            environment: Vec::new(),
            stdin: None,
            placeholder: None,
            same_shell: false,
            hidden: false,
            throwaway: false,
        }
    }
}

impl<'a> Call<'a> {
    pub fn options(&self, valued: &str) -> Options<'a> {
        Options::parse(self.arguments, Style::Gnu, valued)
    }

    pub fn is_piped(&self) -> bool {
        !matches!(self.stdin, Stream::Empty)
    }

    pub fn set_role(&mut self, role: Role) {
        self.does.role = Some(role);
        self.does.read_only = false;
    }

    /// It is read-only, whatever its arguments are.
    pub fn only_looks(&mut self) {
        self.set_role(Role::Transparent);
        self.does.read_only = true;
    }

    /// It is read-only unless `acts`, or an argument that we can't see might be an option that acts.
    pub fn looks_unless(&mut self, acts: bool) {
        let may_be_option = |value: &Value| {
            value.origin == Origin::Unknown
                && (value.text.starts_with(['$', '`']) || value.text.contains(" -"))
        };
        if !acts && !self.arguments.iter().any(may_be_option) {
            self.only_looks();
        }
    }

    /// It does nothing but run this.
    pub fn wraps(&mut self, launch: Launch) {
        self.set_role(Role::Wrapper);
        self.launch(launch);
    }

    pub fn launch(&mut self, launch: Launch) {
        if self.does.launches.len() <= MAX_LAUNCHES {
            self.does.launches.push(launch);
        }
    }

    pub fn locate(&self, value: &Value) -> Target {
        locate(&self.place, self.language, value)
    }

    pub fn operand(&self, value: &Value) -> Option<Operand> {
        if let Target::Local(operand) = self.locate(value) { Some(operand) } else { None }
    }

    pub fn path(&self, value: &Value) -> Option<PathBuf> {
        if let Some(Operand::Path(path)) = self.operand(value) { Some(path) } else { None }
    }

    /// The name under which [`Disk`] knows a file. A temporary one goes by its source text.
    pub fn file_key(&self, value: &Value) -> Option<PathBuf> {
        if value.origin == Origin::Temporary { Some(value.text.clone().into()) } else { self.path(value) }
    }

    pub fn read(&mut self, file: &Value) -> Option<String> {
        match file.text.as_str() {
            "-" | "/dev/stdin" => self.input(),
            _ => self.disk.read(&self.file_key(file)?),
        }
    }

    /// The text on standard input, as far as it is known.
    pub fn input(&mut self) -> Option<String> {
        match self.stdin {
            Stream::Text(text) => Some(text.text.clone()),
            Stream::Items(items) if items.iter().any(|item| matches!(item.origin, Origin::Many(_))) => None,
            Stream::Items(items) => Some(items.iter().flat_map(|item| [&item.text, "\n"]).collect()),
            Stream::File(path) => self.disk.read(path),
            Stream::Empty | Stream::Unknown => None,
        }
    }

    pub fn write(&mut self, file: &Value, effect: Effect) {
        match self.locate(file) {
            Target::Local(target) => self.does.writes.push(Write { target, effect }),
            Target::Disposable => {}
            Target::Unknown => self.does.writes_unknown = true,
            Target::External => {
                self.does.writes_unknown = true;
                if is_disk(&file.text)
                    && matches!(effect, Effect::Replace | Effect::Modify | Effect::Copy { .. })
                {
                    self.destroy(Family::Files, "overwrites a disk", Loss::External);
                }
            }
        }
    }

    /// A write of `content`, which a later command of the call may run.
    pub fn write_content(&mut self, file: &Value, content: &Stream, appends: bool) {
        self.write(file, if appends { Effect::Modify } else { Effect::Replace });
        let text = match content {
            Stream::Text(text) => Cow::Borrowed(&text.text),
            Stream::Items(items) => Cow::Owned(Value::join(items).text),
            _ => return,
        };
        if let Some(path) = self.file_key(file) {
            self.disk.record(path, &text, appends);
        }
    }

    pub fn destroy(&mut self, family: Family, summary: impl Into<Cow<'static, str>>, loss: Loss) {
        let loss = if self.place == Place::Remote { Loss::External } else { loss };
        self.does.harms.push((family, summary.into(), loss));
    }

    pub fn unresolved(&self) -> Loss {
        Loss::Unresolved { cwd: self.place.path().map(Path::to_path_buf) }
    }

    pub fn destroy_files(&mut self, summary: &'static str, files: &[&Value], partly: bool) {
        self.destroy_paths(Family::Files, summary, files, partly);
    }

    /// Reports one loss for each kind of target, so that an unknown one doesn't hide those that are known.
    pub fn destroy_paths(&mut self, family: Family, summary: &'static str, files: &[&Value], partly: bool) {
        let (mut whole, mut parts) = (Vec::new(), Vec::new());
        let (mut unknown, mut external) = (false, false);
        for file in files {
            match (self.locate(file), &file.origin) {
                (Target::Local(target), _) => {
                    if partly { &mut parts } else { &mut whole }.push(through_link(target, &file.text));
                }
                (Target::Unknown, Origin::Many(roots)) if !roots.is_empty() => parts.extend_from_slice(roots),
                (Target::Unknown, _) => unknown = true,
                (Target::External, _) => external = true,
                (Target::Disposable, _) => {}
            }
        }
        let losses = [
            (!whole.is_empty()).then_some(Loss::Paths { targets: whole, partly: false }),
            (!parts.is_empty()).then_some(Loss::Paths { targets: parts, partly: true }),
            unknown.then(|| self.unresolved()),
            external.then_some(Loss::External),
        ];
        losses.into_iter().flatten().for_each(|loss| self.destroy(family, summary, loss));
    }

    /// One value for whatever a search finds under `roots`.
    pub fn found_under(&self, roots: &[&Value]) -> Value {
        if !roots.is_empty() && roots.iter().all(|root| matches!(self.locate(root), Target::Disposable)) {
            return Value::new("{}", Origin::Temporary);
        }
        let operands = roots.iter().map(|root| match &root.origin {
            Origin::Many(roots) => Some(roots.to_vec()).filter(|roots| !roots.is_empty()),
            _ => self.operand(root).map(|operand| vec![operand]),
        });
        Value::many(operands.collect::<Option<Vec<_>>>().unwrap_or_default().concat())
    }
}

/// Outside Bash, a backslash separates directories.
pub fn locate(place: &Place, language: Language, value: &Value) -> Target {
    if language == Language::Bash {
        return place.locate(value);
    }
    if ["$null", "nul"].iter().any(|null| value.text.eq_ignore_ascii_case(null)) {
        return Target::Disposable;
    }
    if value.text.starts_with("\\\\") {
        return Target::External;
    }
    place.locate(&Value { text: value.text.replace('\\', "/"), ..value.clone() })
}

/// `link/` names the directory that a symlink points to.
fn through_link(target: Operand, written: &str) -> Operand {
    match target {
        Operand::Path(path) if written.trim_end_matches('.').ends_with('/') && path.is_symlink() => {
            Operand::Path(gateguard_host::paths::real(&path).unwrap_or(path))
        }
        other => other,
    }
}

fn is_disk(path: &str) -> bool {
    const DISKS: &str = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd rbd zd ada da";
    path.strip_prefix("/dev/").is_some_and(|name| DISKS.split(' ').any(|prefix| name.starts_with(prefix)))
}

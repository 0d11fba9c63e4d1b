//! PowerShell's cmdlets and .NET calls that read, search, write and remove files, or run text.

use super::files::{self, Transfer};
use super::{Handler, output, search};
use crate::call::{Call, Launch};
use crate::options::{Options, Style, is_listed};
use crate::syntax::Language;
use crate::value::{Origin, Place, Stream, Value};
use crate::{Effect, Family, Loss, Role, Search};

const VALUED: &str = "-pat[h] -l[iteralpath] -lp -pspath -filep[ath] -fi[lter] -inc[lude] -ex[clude] -des[tination] -va[lue] \
    -en[coding] -it[emtype] -ty[pe] -newn[ame] -target -dep[th] -patt[ern] -con[text] -tot[alcount] -ta[il] -head -first -last \
    -inp[utobject] -at[tributes] -wid[th] -cr[edential] -ea -errora[ction] -wa -warninga[ction] -ev -errorv[ariable] -outv[ariable] \
    -arg[umentlist] -args -wo[rkingdirectory] -verb -windowstyle -del[imiter] -stream";
const PATH: &str = "-pat[h] -filep[ath]";
const LITERAL_PATH: &str = "-l[iteralpath] -lp -pspath";
const RECURSE: &str = "-r[ecurse] -s";

pub fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        "remove-item" => remove,
        "clear-content" => clear,
        "set-content" | "out-file" | "add-content" | "tee-object" | "export-csv" | "export-clixml" => {
            set_content
        }
        "new-item" => new_item,
        "copy-item" | "move-item" => transfer,
        "rename-item" => rename,
        "get-content" => get_content,
        "get-childitem" => get_children,
        "get-item" | "get-command" | "resolve-path" | "convert-path" | "write-output" => pass_on,
        "join-path" | "[io.path]::combine" => join_path,
        "select-string" => select_string,
        "new-temporaryfile" | "[io.path]::gettempfilename" => output::mktemp,
        "invoke-expression" | "[scriptblock]::create" => invoke_expression,
        "start-process" => start_process,
        "foreach-object" => for_each,
        "[io.directory]::delete"
        | "[io.file]::delete"
        | ".delete"
        | ".deletefolder"
        | "[microsoft.visualbasic.fileio.filesystem]::deletedirectory" => delete,
        "[io.file]::writealltext"
        | "[io.file]::writealllines"
        | "[io.file]::writeallbytes"
        | "[io.file]::appendalltext" => set_content,
        _ => return None,
    })
}

/// On Linux and macOS, `rm`, `ls` and their like are the system's programs; their options tell which is meant.
pub fn unaliased<'a>(call: &Call<'a>) -> &'a str {
    let is_unix_option = |word: &Value| {
        let letters = word.text.strip_prefix('-').unwrap_or("");
        letters.starts_with('-')
            || (!letters.is_empty()
                && letters.len() < 4
                && !is_listed("r re rec fo for fi ea wh s", &letters.to_ascii_lowercase()))
    };
    match call.name {
        _ if call.language == Language::Bash => call.name,
        "rm" | "cp" | "mv" | "ls" | "cat" | "tee" if call.arguments.iter().any(is_unix_option) => call.name,
        "rm" | "ri" | "del" | "erase" | "rd" | "rmdir" => "remove-item",
        "cp" | "cpi" | "copy" => "copy-item",
        "mv" | "mi" | "move" => "move-item",
        "ren" | "rni" => "rename-item",
        "ls" | "dir" | "gci" => "get-childitem",
        "cat" | "gc" | "type" => "get-content",
        "clc" => "clear-content",
        "ac" => "add-content",
        "tee" => "tee-object",
        "ni" => "new-item",
        "gi" => "get-item",
        "gcm" => "get-command",
        "gl" => "get-location",
        "gm" => "get-member",
        "ft" => "format-table",
        "fl" => "format-list",
        "measure" => "measure-object",
        "where" | "?" => "where-object",
        "select" => "select-object",
        "md" => "mkdir",
        "sls" => "select-string",
        "iex" => "invoke-expression",
        "start" | "saps" => "start-process",
        "%" | "foreach" => "foreach-object",
        other => other,
    }
}

/// A cmdlet's arguments, with the positional ones grouped by their commas.
struct Cmdlet<'a> {
    options: Options<'a>,
    positions: std::vec::IntoIter<Vec<Value>>,
}

impl<'a> Cmdlet<'a> {
    fn new(call: &mut Call<'a>) -> Self {
        call.language = Language::PowerShell;
        call.set_role(Role::Transparent);
        let options = Options::parse(call.arguments, Style::Cmdlet, VALUED);
        let words = options.words();
        // The arguments of a method are separated by commas, but are no list.
        let groups = words.chunk_by(|_, next| next.listed && !call.name.contains("::"));
        let positions: Vec<_> = groups.map(|group| group.iter().copied().cloned().collect()).collect();
        Self { options, positions: positions.into_iter() }
    }

    /// A parameter by its name, else the next positional argument.
    fn take(&mut self, names: &str) -> Vec<Value> {
        let named: Vec<_> = self.options.values(names).cloned().collect();
        if named.is_empty() { self.positions.next().unwrap_or_default() } else { named }
    }

    fn paths(&mut self) -> Vec<Value> {
        let literal: Vec<_> =
            self.options.values(LITERAL_PATH).map(|path| Value { glob: None, ..path.clone() }).collect();
        if literal.is_empty() { self.take(PATH).into_iter().map(as_wildcard).collect() } else { literal }
    }

    fn paths_or_input(&mut self, call: &Call) -> Vec<Value> {
        let paths = self.paths();
        if paths.is_empty() && call.is_piped() { call.stdin.items() } else { paths }
    }

    fn rehearses(&self) -> bool {
        self.options.has("-wh[atif] -wi -?")
    }
}

/// A cmdlet expands wildcards itself, also when another shell quoted them.
fn as_wildcard(path: Value) -> Value {
    Value { glob: path.text.contains(['*', '?']).then(|| path.text.replace('\\', "/")), ..path }
}

fn refs(values: &[Value]) -> Vec<&Value> {
    values.iter().collect()
}

fn remove(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    let mut paths = cmdlet.paths_or_input(call);
    paths.extend(cmdlet.positions.by_ref().flatten());
    let drive = |path: &Value| {
        path.text.split_once(':').map_or(String::new(), |(drive, _)| drive.to_ascii_lowercase())
    };
    paths.retain(|path| !is_listed("env variable alias function", &drive(path)));
    if cmdlet.rehearses() {
    } else if paths.iter().any(|path| is_listed("hklm hkcu registry cert", &drive(path))) {
        call.destroy(Family::Files, "deletes registry keys or certificates", Loss::External);
    } else if cmdlet.options.has("-fi[lter] -inc[lude] -ex[clude]") {
        call.set_role(Role::Opaque);
        call.destroy_files("deletes every file that matches", &refs(&paths), true);
    } else {
        files::remove_files(call, &refs(&paths), cmdlet.options.has(RECURSE));
    }
}

fn delete(call: &mut Call) {
    let Some((path, rest)) = call.arguments.split_first() else { return };
    let recursive = rest.iter().any(|flag| flag.text.eq_ignore_ascii_case("$true") || flag.text == "1")
        || call.name.ends_with("directory")
        || call.name.ends_with("folder");
    if recursive || !call.name.contains("directory") {
        files::remove_files(call, &[path], recursive);
    }
}

fn clear(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    let paths = cmdlet.paths_or_input(call);
    if !cmdlet.rehearses() {
        call.destroy_files("empties files", &refs(&paths), false);
        paths.iter().for_each(|path| call.write(path, Effect::Replace));
    }
}

fn set_content(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    let paths = cmdlet.paths();
    let value = cmdlet.take("-va[lue] -inp[utobject]");
    let content = if value.is_empty() { call.stdin.clone() } else { Stream::Items(value) };
    let appends = cmdlet.options.has("-a[ppend]")
        || matches!(call.name, "add-content" | "ac")
        || call.name.contains("append");
    call.does.writes_unknown |= paths.is_empty();
    paths.iter().filter(|_| !cmdlet.rehearses()).for_each(|path| call.write_content(path, &content, appends));
}

fn new_item(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    let kind = cmdlet
        .options
        .value("-it[emtype] -ty[pe]")
        .map_or(String::new(), |kind| kind.text.to_ascii_lowercase());
    let name_at = cmdlet.options.named("-n[ame]").next().map(|given| given.at + 1);
    let name = name_at.and_then(|at| call.arguments.get(at));
    let mut paths = if name.is_some() && cmdlet.options.operands.len() == 1 && !cmdlet.options.has(PATH) {
        vec![Value::known(".")]
    } else {
        cmdlet.paths()
    };
    if let Some(name) = name {
        paths = paths.iter().map(|dir| joined(&[dir, name])).collect();
    }
    let effect = match cmdlet.options.value("-target -va[lue]") {
        Some(to) if kind.starts_with("sym") => Effect::Symlink { to: to.text.replace('\\', "/").into() },
        None if !cmdlet.options.has("-fo[rce]") => Effect::Touch,
        _ => Effect::Replace,
    };
    for path in paths.iter().filter(|_| !cmdlet.rehearses()) {
        if kind.starts_with('d') {
            call.does.directories.extend(call.path(path))
        } else {
            call.write(path, effect.clone())
        }
    }
}

fn transfer(call: &mut Call) {
    let moves = call.name.starts_with('m');
    let mut cmdlet = Cmdlet::new(call);
    let sources = if call.is_piped() { call.stdin.items() } else { cmdlet.paths() };
    let destination = cmdlet.take("-des[tination]").pop().unwrap_or_else(|| Value::known("."));
    if !cmdlet.rehearses() {
        Transfer { moves, ..Transfer::default() }.declare(call, &refs(&sources), &destination);
    }
}

fn rename(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    match (&cmdlet.paths()[..], &cmdlet.take("-newn[ame]")[..]) {
        _ if cmdlet.rehearses() => {}
        ([source], [name]) => {
            let dir = output::dirname(&Value::new(source.text.replace('\\', "/"), source.origin.clone()));
            Transfer { moves: true, ..Transfer::default() }.declare(call, &[source], &joined(&[&dir, name]));
        }
        _ => call.does.writes_unknown = true,
    }
}

fn get_content(call: &mut Call) {
    call.does.reads = Cmdlet::new(call).paths().iter().filter_map(|path| call.path(path)).collect();
    call.only_looks();
    if let [only] = &call.does.reads[..] {
        call.does.output = Stream::File(only.clone());
    }
}

fn get_children(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    call.only_looks();
    let paths = cmdlet.paths_or_input(call);
    let mut includes: Vec<_> = cmdlet
        .take("-fi[lter]")
        .into_iter()
        .map(|glob| glob.text)
        .chain(cmdlet.options.texts("-inc[lude]"))
        .collect();
    let depth = cmdlet
        .options
        .value("-dep[th]")
        .map(|depth| depth.text.parse::<u16>().map_or(0, |depth| usize::from(depth) + 1));
    let recurses = cmdlet.options.has(RECURSE);
    // With `-Recurse`, a wildcard at the end of a path is matched in every directory below.
    let split =
        |path: Value| match path.glob.as_deref().map(|glob| glob.rsplit_once('/').unwrap_or((".", glob))) {
            Some((dir, name)) if recurses => {
                includes.extend((name != "*").then(|| name.to_owned()));
                as_wildcard(Value::new(dir, path.origin.clone()))
            }
            _ => path,
        };
    let paths: Vec<_> = paths.into_iter().map(split).collect();
    let search = Search {
        terms: includes.clone(),
        depth: depth.or((!recurses).then_some(1)),
        includes,
        excludes: cmdlet.options.texts("-ex[clude]").collect(),
        hidden_filter: cmdlet.options.has("-di[rectory] -ad"),
        ..Search::default()
    };
    search::record(call, search, &refs(&paths), true);
}

fn select_string(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    call.only_looks();
    let mut search = Search {
        terms: cmdlet.take("-patt[ern]").into_iter().map(|pattern| pattern.text).collect(),
        depth: Some(0),
        includes: cmdlet.options.texts("-inc[lude]").collect(),
        excludes: cmdlet.options.texts("-ex[clude]").collect(),
        ..Search::default()
    };
    search.terms.extend(search.includes.clone());
    search::record(call, search, &refs(&cmdlet.paths()), false);
}

fn pass_on(call: &mut Call) {
    call.does.output = Stream::Items(Cmdlet::new(call).paths());
    call.only_looks();
}

fn join_path(call: &mut Call) {
    call.only_looks();
    call.does.output =
        Stream::Items(vec![joined(&Options::parse(call.arguments, Style::Cmdlet, "").words())]);
}

fn joined(parts: &[&Value]) -> Value {
    let text = parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join("/");
    let is_temporary =
        parts.first().is_some_and(|first| first.origin == Origin::Temporary) && !text.contains("..");
    Value::new(text, if is_temporary { Origin::Temporary } else { Value::join(parts.iter().copied()).origin })
}

fn for_each(call: &mut Call) {
    // Given a name and no block, it calls that method on each object.
    match call.arguments.iter().find(|word| !word.text.starts_with(['-', '{'])) {
        Some(method) if method.text.eq_ignore_ascii_case("delete") => {
            files::remove_files(call, &refs(&call.stdin.items()), false)
        }
        Some(member) if !is_listed("fullname name path line", &member.text.to_ascii_lowercase()) => {}
        _ => output::filter(call),
    }
}

fn invoke_expression(call: &mut Call) {
    let text =
        Options::parse(call.arguments, Style::Cmdlet, "").words().first().map(|text| text.text.clone());
    if let Some(text) = text.or_else(|| call.input()) {
        call.wraps(Launch {
            hidden: matches!(call.stdin, Stream::File(_)),
            ..Launch::text(text, Language::PowerShell, Vec::new())
        });
    }
}

fn start_process(call: &mut Call) {
    let mut cmdlet = Cmdlet::new(call);
    let words = [cmdlet.take("-f[ilepath]"), cmdlet.take("-arg[umentlist] -args")].concat();
    let place: Option<Place> = cmdlet.options.value("-wo[rkingdirectory]").map(|dir| call.place.enter(dir));
    call.does.detaches = !cmdlet.options.has("-wait");
    // The arguments are joined into one command line, which the program splits again.
    call.wraps(Launch { place, ..Launch::text(Value::join(&words).text, Language::Cmd, Vec::new()) });
}

//! What each program does with its arguments.

mod code;
mod databases;
mod editors;
mod files;
mod find;
mod functions;
mod gateguard;
mod git;
mod git_files;
mod interpreters;
mod make;
mod network;
mod output;
mod packages;
mod patch;
mod powershell;
mod rules;
mod search;
mod shells;
mod sql;
mod tokens;
mod windows;
mod xargs;

pub use output::dirname;

use crate::call::{Behavior, Call, Launch};
use crate::syntax::Language;
use crate::table::Section;
use crate::value::Value;
use crate::{Role, glob};

/// A program in one of these is the one that its name says.
const SYSTEM_DIRECTORIES: &str =
    "/bin/ /sbin/ /usr/ /opt/homebrew/ /nix/store/ /run/current-system/ /snap/bin/";

/// The programs that a glob in the place of a command is tried against.
const GLOBBED_PROGRAMS: &str = "rm git find shred dd truncate rsync";

type Handler = fn(&mut Call);

pub fn describe(call: &mut Call) {
    let path = &call.program.text;
    // With `CMD="rm -r $DIR"`, the word `$CMD` is a whole command that we couldn't split.
    if !call.program.is_known()
        && path.contains(' ')
        && !path.starts_with(['$', '`'])
        && call.language == Language::Bash
    {
        let line = Value::join([call.program].into_iter().chain(call.arguments));
        return call.launch(Launch { hidden: true, ..Launch::bash(line.text) });
    }
    if let Some(name) = likely_program(call) {
        return guess(call, &name);
    }
    let is_system = SYSTEM_DIRECTORIES.split(' ').any(|dir| path.starts_with(dir) && !path.contains(".."));
    let is_own = !is_system
        && (path.contains(['/', '\\']) || [".ps1", ".bat", ".cmd"].iter().any(|end| path.ends_with(end)));
    let name = powershell::unaliased(call);
    let handler = windows::handler(call).or_else(|| powershell::handler(name)).or_else(|| handler(name));
    let was_read = is_own && shells::run_as_script(call);
    match handler {
        Some(handler) => handler(call),
        None if was_read && Section::of(name).is_none() => return,
        None => rules::apply_table(call, name),
    }
    // A program of the user's own may share its name with one that we know.
    let is_namesake = is_own && name != "gateguard" && (was_read || call.does.role() == Role::Transparent);
    if is_namesake || !call.program.is_known() {
        call.set_role(Role::Opaque);
        call.does.search = None;
    }
}

/// What `$PYTHON`, `${GIT_BIN}`, zsh's `=rm` or `/bin/r?` most likely stands for.
fn likely_program(call: &Call) -> Option<String> {
    if call.program.glob.is_some() {
        return GLOBBED_PROGRAMS
            .split(' ')
            .find(|name| glob::matches_text(call.name, name))
            .map(str::to_owned);
    }
    let is_variable = !call.program.is_known() && call.name.starts_with('$');
    let name = call.name.strip_prefix(if is_variable { '$' } else { '=' })?.trim_matches(['{', '}']);
    let name =
        ["_bin", "_cmd", "_exe", "_path"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let name = if name == "shell" { "sh".into() } else { name.replace('_', "-") };
    (handler(&name).is_some() || Section::of(&name).is_some()).then_some(name)
}

/// A guess may find harm, but it vouches for nothing.
fn guess(call: &mut Call, name: &str) {
    let program = &Value::known(name);
    let mut guessed = Call {
        name,
        program,
        does: Behavior::default(),
        place: call.place.clone(),
        disk: call.disk,
        ..*call
    };
    describe(&mut guessed);
    let Behavior { harms, launches, work, .. } = guessed.does;
    (call.does.harms, call.does.work) = (harms, work);
    launches.into_iter().for_each(|launch| call.launch(Launch { hidden: true, ..launch }));
}

fn handler(name: &str) -> Option<Handler> {
    // Homebrew puts a `g` before GNU's tools, and interpreters carry their version.
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "rm" | "grm" | "unlink" => files::remove,
        "cp" | "gcp" | "mv" | "gmv" => files::transfer,
        "ln" => files::link,
        "touch" => files::touch,
        "chmod" => files::chmod,
        "mkdir" => files::make_directory,
        "tee" => files::tee,
        "dd" | "dcfldd" | "gdd" => files::dd,
        "rsync" => files::rsync,
        "sed" | "gsed" => editors::sed,
        "awk" | "gawk" | "mawk" | "nawk" => editors::awk,
        "patch" => patch::patch,
        "echo" => output::echo,
        "printf" => output::printf,
        "cat" | "head" | "tail" | "nl" | "bat" | "batcat" | "tac" | "less" | "more" => output::show,
        "pwd" | "dirname" | "basename" | "realpath" | "readlink" | "which" => output::path,
        "mktemp" | "tempfile" => output::mktemp,
        "base" if name == "base64" => output::base64,
        "rev" => output::reverse,
        "rg" | "ag" | "ack" => search::ripgrep,
        "grep" | "egrep" | "fgrep" | "ggrep" => search::grep,
        "ls" | "ll" | "dir" => search::ls,
        "tree" => search::tree,
        "find" | "gfind" | "bfs" => find::find,
        "fd" | "fdfind" => find::fd,
        "xargs" | "gxargs" => xargs::xargs,
        "parallel" => xargs::parallel,
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh" | "fish" | "nu" | "csh" | "tcsh" => {
            shells::posix
        }
        "eval" => shells::eval,
        "" | "source" if matches!(name, "." | "source") => shells::source,
        "pwsh" | "powershell" => shells::powershell,
        "cmd" => shells::cmd,
        "npm" | "pnpm" | "yarn" | "bun" => packages::run,
        "npm-run-all" | "run-s" | "run-p" => packages::run_each,
        "python" | "pypy" | "py" | "ipython" | "node" | "nodejs" | "tsx" | "ts-node" | "ruby" | "perl"
        | "php" => interpreters::run,
        "sqlite" | "duckdb" | "sqlcipher" => databases::embedded,
        "curl" | "http" | "https" | "xh" | "wget" | "invoke-restmethod" | "invoke-webrequest" | "irm"
        | "iwr" => network::request,
        "make" | "gmake" => make::run,
        "gateguard" => gateguard::run,
        "git" => git::run,
        _ if name.starts_with("git-") => git::run,
        _ => return None,
    })
}

//! The one parsed model of a command, which every shell rule reads.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

/// Where a command starts.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub dialect: Dialect,
    pub cwd: &'a Path,
    pub home: Option<&'a Path>,
}

#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// False if any part could not be parsed. The rest is then only searched for destructive commands.
    pub understood: bool,
    pub read_only: bool,
    pub changes_directory: bool,
    /// Some part goes on after the call returns (`&`, `nohup`, `setsid`).
    pub detaches: bool,
    /// In the order they run, substitutions included.
    pub commands: Vec<Command>,
    pub searches: Vec<Search>,
    /// Files whose content is shown (`cat`, `head`, `sed -n`).
    pub reads: Vec<PathBuf>,
    /// In the order they happen, on this machine only.
    pub writes: Vec<Write>,
    pub destructions: Vec<Destruction>,
    /// Directories that the call makes or takes for granted, each with the number of `writes` before it.
    pub directories: Vec<(usize, PathBuf)>,
}

/// A `git` command, past git's own options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitCall {
    /// Where it runs, after `-C` and `--work-tree`; `None` where that isn't known.
    pub dir: Option<PathBuf>,
    pub subcommand: String,
    pub arguments: Vec<String>,
    /// The values of `-c` and `--config-env`.
    pub config: Vec<String>,
}

/// One program that will run.
#[derive(Clone, Debug)]
pub struct Command {
    /// The program and its arguments, unquoted. A word whose value isn't known keeps its source text.
    pub words: Vec<String>,
    /// `NAME=value` words that stand before it.
    pub environment: Vec<(String, String)>,
    /// `None` where it isn't known for certain, or on another machine.
    pub cwd: Option<PathBuf>,
    pub role: Role,
    /// What it runs in turn: a wrapper's command, a script's lines.
    pub inner: Vec<Command>,
}

/// How much the text says about what a command does to files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Changes no file beyond what [`Analysis::writes`] lists: `ls`, `echo`, `mkdir`, `sed -i`, `git add`.
    Transparent,
    /// Does nothing but run `inner`: `timeout`, `sh -c`, `npx`, a script that was read.
    Wrapper,
    /// May write anything.
    Opaque,
}

/// An absolute path, or an absolute glob.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Path(PathBuf),
    Glob(String),
}

/// A search that reads files or stdin, as far as search credit cares.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The command as written.
    pub text: String,
    /// Where a name may stand: patterns, name tests, inclusion globs, operands. Never an exclusion.
    pub terms: Vec<String>,
    /// The operands, else the working directory if it recurses. Relative ones in an unknown directory are left out.
    pub scopes: Vec<Operand>,
    /// How many levels below a scope it looks; `None` is all.
    pub depth: Option<usize>,
    /// Globs, one of which a file must match; a file type comes as its globs. One with no `/` is for the name.
    pub includes: Vec<String>,
    pub excludes: Vec<String>,
    /// It leaves out files by rules we can't see (`--exclude-from`, `--ignore-file`).
    pub hidden_filter: bool,
    pub reads_stdin: bool,
    /// The call has a substitution or a heredoc, so the search covers nothing.
    pub dynamic: bool,
}

/// A write that the text alone declares.
#[derive(Clone, Debug)]
pub struct Write {
    pub target: Operand,
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The old content is lost: `>`, `tee`, `Set-Content`.
    Replace,
    /// `>>`, `tee -a`, `sed -i`, `patch`.
    Modify,
    /// Named to `gateguard write`. Its globs also cover files that don't exist yet.
    Wrapped,
    Remove {
        recursive: bool,
    },
    /// The target is the destination operand, which may be a directory. A `from` that ends in `/.` stands for
    /// what is in it.
    Copy {
        from: Operand,
    },
    Move {
        from: Operand,
    },
    Touch,
    /// What becomes of the owner's executable bit; `None` if it stays.
    Chmod {
        executable: Option<bool>,
        recursive: bool,
    },
    /// `to` is the link's text.
    Symlink {
        to: PathBuf,
    },
    /// `git checkout REV -- PATH` or `git restore`; with no revision, from the index.
    Checkout {
        revision: Option<String>,
    },
}

/// A [`Write`] to one file, with globs and directories expanded against the disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileWrite {
    pub path: PathBuf,
    /// Its `from` is an [`Operand::Path`] of one file. A move also gives a `Remove` of its source.
    pub effect: Effect,
    /// It was matched by a glob, not named.
    pub by_glob: bool,
}

#[derive(Clone, Debug)]
pub struct Destruction {
    pub family: Family,
    /// What it does, in a phrase: "discards uncommitted changes".
    pub summary: String,
    /// The command that does it, unwrapped.
    pub command: String,
    pub loss: Loss,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Files,
    Git,
    Database,
    Infrastructure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// These files and directories, or (with `partly`) some of what is in them.
    Paths { targets: Vec<Operand>, partly: bool },
    /// Something of the repository that `dir` lies in.
    Git { dir: PathBuf, what: GitLoss },
    /// Local files, but the text doesn't say which; `cwd` is where the command runs, if known.
    Unresolved { cwd: Option<PathBuf> },
    /// A database server, a device or another machine: no snapshot can hold it.
    External,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitLoss {
    /// Uncommitted changes under these pathspecs (none: all), and files that `revision` would overwrite.
    Changes {
        pathspecs: Vec<String>,
        revision: Option<String>,
    },
    /// What `git clean` takes, given these arguments (less `-f`, `-q` and `-i`).
    Clean {
        arguments: Vec<String>,
    },
    /// One stash entry, or all.
    Stash {
        entry: Option<String>,
    },
    Branches(Vec<String>),
    Worktree(PathBuf),
    /// Reflogs, unreachable objects, rewritten history.
    History,
}

//! `gateguard explain`: how one command string is understood.

use std::env;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::Context as _;
use gateguard_host::{paths, text};
use gateguard_shell::{Analysis, Context, Destruction, Dialect, Loss, Operand, Role};

use crate::Outcome;
use crate::output::{self, BAD, GOOD, NOTICE};

const SHOWN_CHARACTERS: usize = 200;
const SHOWN_PATHS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that would run the command
    #[arg(long, value_enum, default_value = "bash")]
    shell: Shell,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The command as one quoted string, or `-` to read it from standard input
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    #[value(alias = "sh", alias = "zsh")]
    Bash,
    #[value(alias = "pwsh")]
    Powershell,
}

#[derive(serde::Serialize)]
struct Explanation {
    understood: bool,
    read_only: bool,
    destructive: bool,
    writes: Vec<String>,
    why: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let cwd = env::current_dir().context("cannot find the working directory")?;
    let dialect = match args.shell {
        Shell::Bash => Dialect::Bash,
        Shell::Powershell => Dialect::PowerShell,
    };
    let home = env::home_dir();
    let context = Context { dialect, cwd: &cwd, home: home.as_deref() };
    let explanation =
        Explanation::of(&gateguard_shell::analyze(&command_text(args.command)?, &context), &cwd);
    if args.json {
        output::json(&explanation)?;
    } else {
        explanation.print()?;
    }
    Ok(Outcome::Fine)
}

/// Several words are a command that the caller's shell has already split.
fn command_text(words: Vec<String>) -> anyhow::Result<String> {
    Ok(match &words[..] {
        [only] if only == "-" => {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).context("cannot read the command")?;
            text::decode(&bytes).into_owned()
        }
        [only] => only.clone(),
        _ => words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" "),
    })
}

impl Explanation {
    fn of(analysis: &Analysis, cwd: &Path) -> Self {
        let mut why: Vec<_> =
            analysis.destructions.iter().map(|destruction| harm(destruction, cwd)).collect();
        if !analysis.understood {
            why.push("part of it could not be parsed, and was only searched for destructive commands".into());
        }
        let opaque = analysis.all_commands().filter(|command| command.role == Role::Opaque);
        let mut programs: Vec<_> =
            opaque.map(|command| format!("`{}`", text::clean(&command.program(), 40))).collect();
        programs.sort();
        programs.dedup();
        if !programs.is_empty() {
            why.push(format!("the text doesn't show all that {} may write", text::list(programs, 5)));
        }
        let writes = written(analysis, cwd);
        if !writes.is_empty() {
            why.push(format!("it declares {}", text::count(writes.len(), "file")));
        } else if why.is_empty() {
            why.push(
                if analysis.read_only { "every part only reads" } else { "not every part is a plain read" }
                    .into(),
            );
        }
        let destructive = !analysis.destructions.is_empty();
        Self { understood: analysis.understood, read_only: analysis.read_only, destructive, writes, why }
    }

    fn print(&self) -> io::Result<()> {
        let (style, verdict) = match self {
            Self { destructive: true, .. } => (BAD, "destructive"),
            Self { understood: false, .. } => (NOTICE, "not understood"),
            Self { read_only: true, .. } => (GOOD, "read-only"),
            Self { writes, .. } if !writes.is_empty() => (NOTICE, "writes files"),
            _ => (NOTICE, "routine"),
        };
        let mut out = output::stdout();
        writeln!(out, "{style}{verdict}{style:#}")?;
        self.why.iter().try_for_each(|reason| writeln!(out, "  {reason}"))?;
        if !self.writes.is_empty() {
            let paths = self.writes.iter().map(|path| text::clean(path, SHOWN_CHARACTERS));
            writeln!(out, "  writes: {}", text::list(paths, SHOWN_PATHS))?;
        }
        Ok(())
    }
}

/// Each file once, in order. A glob that matches nothing yet stands as itself.
fn written(analysis: &Analysis, cwd: &Path) -> Vec<String> {
    let files = analysis.file_writes(&|_, _| false);
    let globs =
        analysis.writes.iter().map(|write| &write.target).filter(|target| matches!(target, Operand::Glob(_)));
    let unmatched = globs.take(SHOWN_PATHS).filter(|glob| !files.iter().any(|file| glob.matches(&file.path)));
    let unmatched: Vec<_> = unmatched.map(|glob| shown(glob, cwd)).collect();
    let mut seen = std::collections::BTreeSet::new();
    let paths = files.into_iter().map(|file| shown(&Operand::Path(file.path), cwd));
    paths.chain(unmatched).filter(|path| seen.insert(path.clone())).collect()
}

fn shown(operand: &Operand, cwd: &Path) -> String {
    let path = match operand {
        Operand::Path(path) => path,
        Operand::Glob(glob) => Path::new(glob),
    };
    match paths::relative(cwd, path) {
        Some(relative) if relative.is_empty() => ".".into(),
        Some(relative) => relative,
        None => path.display().to_string(),
    }
}

fn harm(destruction: &Destruction, cwd: &Path) -> String {
    let place = match &destruction.loss {
        Loss::Paths { targets, partly } => {
            let targets = text::list(
                targets.iter().map(|target| text::clean(&shown(target, cwd), SHOWN_CHARACTERS)),
                5,
            );
            format!(" ({}{targets})", if *partly { "in " } else { "" })
        }
        Loss::Git { .. } => String::new(),
        Loss::Unresolved { .. } => " (the text doesn't say which)".into(),
        Loss::External => " (out of a snapshot's reach)".into(),
    };
    format!("`{}` {}{place}", text::clean(&destruction.command, SHOWN_CHARACTERS), destruction.summary)
}

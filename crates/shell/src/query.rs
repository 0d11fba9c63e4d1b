//! Questions that other parts ask of the commands in an [`Analysis`].

use gateguard_host::paths;

use crate::{Analysis, Command, GitCall};

/// Git's own options that take the next word.
const GIT_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix";

impl Analysis {
    /// Every command, depth first: a wrapper, then what it runs.
    pub fn all_commands(&self) -> impl Iterator<Item = &Command> {
        let mut pending: Vec<_> = self.commands.iter().rev().collect();
        std::iter::from_fn(move || {
            let command = pending.pop()?;
            pending.extend(command.inner.iter().rev());
            Some(command)
        })
    }
}

impl Command {
    /// The program's name in lower case, without its directory or a Windows extension.
    pub fn program(&self) -> String {
        program_name(self.words.first().map_or("", String::as_str))
    }

    /// The arguments, if the program is `gateguard`.
    pub fn gateguard(&self) -> Option<&[String]> {
        (self.program() == "gateguard").then(|| &self.words[1..])
    }

    pub fn git(&self) -> Option<GitCall> {
        let arguments: Vec<_> = self.words.iter().skip(1).map(String::as_str).collect();
        let line = GitLine::split(&self.program(), &arguments)?;
        let mut dir = self.cwd.clone();
        for (_, step) in line.directories() {
            // An unknown word keeps its source text, in which one of these stands.
            dir = dir.filter(|_| !step.contains(['$', '`', '*'])).map(|dir| paths::resolve(&dir, step));
        }
        Some(GitCall {
            dir,
            config: line.config().map(str::to_owned).collect(),
            arguments: self.words[line.rest + 1..].to_vec(),
            subcommand: line.subcommand,
        })
    }
}

pub(crate) fn program_name(word: &str) -> String {
    let mut name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    if let Some((stem, "exe" | "cmd" | "bat" | "com")) = name.rsplit_once('.') {
        name.truncate(stem.len());
    }
    name
}

/// The arguments of `git`, split at the subcommand.
pub(crate) struct GitLine<'a> {
    /// Git's own options: the index of the argument that holds the value, the name and the value.
    pub options: Vec<(usize, &'a str, &'a str)>,
    pub subcommand: String,
    /// The index of the subcommand's first argument.
    pub rest: usize,
}

impl<'a> GitLine<'a> {
    pub fn split(program: &str, arguments: &[&'a str]) -> Option<Self> {
        let mut options = Vec::new();
        if program != "git" {
            return Some(Self { options, subcommand: program.strip_prefix("git-")?.to_owned(), rest: 0 });
        }
        let mut words = arguments.iter().copied().enumerate();
        loop {
            let (index, word) = words.next()?;
            if !word.starts_with('-') || matches!(word, "--help" | "-h" | "--version") {
                return Some(Self { options, subcommand: word.to_owned(), rest: index + 1 });
            }
            options.push(match word.split_once('=') {
                Some((name, value)) => (index, name, value),
                None if GIT_VALUED.split(' ').any(|name| name == word) => {
                    words.next().map(|(index, value)| (index, word, value))?
                }
                None => (index, word, ""),
            });
        }
    }

    /// The steps to the working tree, each with the index of its argument.
    pub fn directories(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.named("-C").chain(self.named("--work-tree"))
    }

    pub fn config(&self) -> impl Iterator<Item = &'a str> {
        self.named("-c").chain(self.named("--config-env")).map(|(_, value)| value)
    }

    fn named(&self, wanted: &str) -> impl Iterator<Item = (usize, &'a str)> {
        let options = self.options.iter().filter(move |(_, name, _)| *name == wanted);
        options.map(|&(index, _, value)| (index, value))
    }
}

//! Generators: credited with what changes within their `writes` while they run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gateguard_config::{Generator, Producer};
use gateguard_git::RepoPath;
use gateguard_host::text;
use gateguard_ledger::{Proof, State, Step};
use gateguard_shell::{Analysis, Command, Role};
use serde::{Deserialize, Serialize};

use super::is_plain_name;
use crate::error::At;
use crate::judge::Judge;
use crate::{Boundary, Error, Result, credit};

/// Variables that choose which code a command runs.
const CODE_LOADERS: [&str; 8] =
    ["PATH", "LD_", "DYLD_", "NODE_OPTIONS", "PYTHON", "BASH_ENV", "RUSTC", "PERL5"];
/// Where projects keep the tools that they install.
const TOOL_DIRS: [&str; 3] = ["node_modules/.bin/", ".venv/bin/", "venv/bin/"];

/// A generator that is about to run, with the files that it may change as they are now.
#[derive(Debug, Serialize, Deserialize)]
pub struct Generation {
    name: String,
    writes: Vec<String>,
    before: BTreeMap<RepoPath, State>,
}

pub struct Generated {
    /// `None` if it was killed.
    pub exit_code: Option<i32>,
    pub changed: Vec<RepoPath>,
}

impl Boundary {
    /// Runs a registered producer from the top of the working tree, and records what it makes.
    pub fn run_producer(&self, name: &str, arguments: &[String]) -> Result<Generated> {
        let producers = &self.policy().producers;
        match producers.iter().find(|(known, _)| known == name) {
            Some((_, Producer::Generator(generator))) => self.run_generator(name, generator, arguments),
            Some((_, Producer::Formatter(_))) => Err(Error::Refused(format!(
                "{name} is a formatter: run it as you always do, and the check proves its work by replay"
            ))),
            None => {
                let known = text::list(producers.iter().map(|(name, _)| name), 50);
                Err(Error::Refused(format!(
                    "the policy in force has no producer {name:?} (it has: {known}); a person adds one to .gateguard.yml and runs `gateguard adopt`"
                )))
            }
        }
    }

    fn run_generator(&self, name: &str, generator: &Generator, arguments: &[String]) -> Result<Generated> {
        let words = [&generator.command[..], arguments].concat();
        let command = super::command(&self.repo, &words).filter(|_| may_run(generator, arguments));
        let Some(mut command) = command else {
            return Err(Error::Refused(format!(
                "{name} is registered only for: {}",
                generator.commands.join(", ")
            )));
        };
        let generation = self.begin_generation(name, generator)?;
        let mut child = command.current_dir(&self.repo.root).spawn().at(Path::new(&words[0]))?;
        let status = super::wait(&mut child, generator.timeout).at(Path::new(&words[0]))?;
        let steps = generation.steps(self)?;
        let changed = steps.iter().map(|step| step.path.clone()).collect();
        Judge::new(self)?.record(steps)?;
        Ok(Generated { exit_code: status.and_then(|status| status.code()), changed })
    }

    /// Refuses while one of the generator's inputs is ungoverned.
    pub(crate) fn begin_generation(&self, name: &str, generator: &Generator) -> Result<Generation> {
        if !generator.inputs.is_empty() {
            let mut judge = self.judge_now()?;
            let mut frame = judge.worktree_frame()?;
            if let Some(input) = judge.stray_input(&mut frame, name, &generator.inputs)? {
                return Err(Error::Refused(format!(
                    "{name} earns nothing while its input {input} is ungoverned; see `gateguard status`"
                )));
            }
        }
        let paths = self.files_matching(&generator.writes)?.into_iter();
        let before = paths.map(|path| Ok((path.clone(), self.keep_state(&path)?))).collect::<Result<_>>()?;
        Ok(Generation { name: name.to_owned(), writes: generator.writes.clone(), before })
    }
}

impl Generation {
    /// A step for each file that has changed since.
    pub fn steps(&self, boundary: &Boundary) -> Result<Vec<Step>> {
        let paths: BTreeSet<_> =
            boundary.files_matching(&self.writes)?.into_iter().chain(self.before.keys().cloned()).collect();
        let mut steps = Vec::new();
        for path in paths {
            let (before, after) = (self.before.get(&path).cloned().flatten(), boundary.keep_state(&path)?);
            if before != after {
                steps.push(Step::new(path, before, after, credit::named(&self.name, Proof::Observed)));
            }
        }
        Ok(steps)
    }
}

/// Where `commands` spell out what may follow `command`, nothing else may: `cargo add` is no licence for `cargo run`.
fn may_run(generator: &Generator, arguments: &[String]) -> bool {
    let words = [&generator.command[..], arguments].concat();
    let mut narrower =
        generator.commands.iter().filter(|known| known.starts_with(&generator.command.join(" "))).peekable();
    !generator.command.is_empty()
        && (narrower.peek().is_none() || narrower.any(|known| starts_with(&words, known)))
}

fn starts_with(words: &[String], known: &str) -> bool {
    let bare = |word: &'_ str| -> String {
        let word = word.trim_start_matches("./");
        TOOL_DIRS.iter().find_map(|dir| word.strip_prefix(dir)).unwrap_or(word).to_owned()
    };
    let mut given = words.iter().enumerate();
    known.split_whitespace().all(|wanted| {
        // `./cargo` is not `cargo`, but `./tools/gen.py` is `tools/gen.py`.
        given.next().is_some_and(|(place, word)| {
            word == wanted
                || (bare(word) == bare(wanted)
                    && (place > 0 || !is_plain_name(word.trim_start_matches("./"))))
        })
    })
}

/// The generators that a shell call runs. The flag says that nothing else in it could write files unseen.
pub fn recognised<'p>(boundary: &'p Boundary, shell: &Analysis) -> (Vec<(&'p str, &'p Generator)>, bool) {
    let generators = boundary.policy().producers.iter().filter_map(|(name, producer)| match producer {
        Producer::Generator(generator) => Some((name.as_str(), generator)),
        Producer::Formatter(_) => None,
    });
    let (mut found, mut is_plain) = (BTreeMap::new(), shell.understood && !shell.detaches);
    let mut pending: Vec<_> = shell.commands.iter().collect();
    while let Some(command) = pending.pop() {
        let running: Vec<_> = generators
            .clone()
            .filter(|(name, generator)| runs(command, name, generator, &boundary.repo.root))
            .collect();
        let loads_code = command
            .environment
            .iter()
            .any(|(name, _)| CODE_LOADERS.iter().any(|loader| name.starts_with(loader)));
        is_plain &= !loads_code && (command.role != Role::Opaque || !running.is_empty());
        if running.is_empty() {
            pending.extend(&command.inner);
        }
        found.extend(running);
    }
    (found.into_iter().collect(), is_plain)
}

fn runs(command: &Command, name: &str, generator: &Generator, root: &Path) -> bool {
    let Some(cwd) = command
        .cwd
        .as_ref()
        .and_then(|cwd| gateguard_host::paths::real(cwd).ok().filter(|cwd| cwd.starts_with(root)))
    else {
        return false;
    };
    if let Some([run, producer, rest @ ..]) = command.gateguard() {
        return run == "run"
            && producer == name
            && may_run(generator, rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest));
    }
    // From another directory, the name of a script would be another script.
    let names_a_file = |known: &String| known.split_whitespace().any(|word| word.contains(['/', '.']));
    generator
        .commands
        .iter()
        .any(|known| starts_with(&command.words, known) && (cwd == root || !names_a_file(known)))
}

//! One process to be timed, and the answer that it must give.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use gateguard_host::text;
use gateguard_testkit::World;
use wait4::Wait4;

/// Names the file that a probe writes its child's peak memory to.
const PROBE: &str = "GATEGUARD_BENCH_PROBE";

pub struct Job<'w> {
    world: &'w World,
    program: PathBuf,
    arguments: Vec<String>,
    input: Vec<u8>,
    says: Vec<String>,
    never_says: Vec<&'static str>,
    silent: bool,
    at_terminal: bool,
}

impl<'w> Job<'w> {
    /// It must exit with 0. The search for `program` is not timed.
    pub fn new(world: &'w World, program: impl AsRef<Path>, arguments: &[&str]) -> Self {
        let program = program.as_ref();
        Self {
            world,
            program: find(world, program).unwrap_or_else(|| panic!("{} is not installed", program.display())),
            arguments: arguments.iter().map(|argument| argument.to_string()).collect(),
            input: Vec::new(),
            says: Vec::new(),
            never_says: Vec::new(),
            silent: false,
            at_terminal: false,
        }
    }

    /// A command line whose words are separated by single spaces.
    pub fn line(world: &'w World, line: &str) -> Self {
        let words: Vec<_> = line.split(' ').collect();
        Self::new(world, words[0], &words[1..])
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn says(mut self, text: &str) -> Self {
        self.says.push(text.into());
        self
    }

    pub fn never_says(mut self, text: &'static str) -> Self {
        self.never_says.push(text);
        self
    }

    /// It prints nothing but, at most, an empty JSON object.
    pub fn silent(self) -> Self {
        Self { silent: true, ..self }
    }

    /// A person runs it and answers yes. The time includes a shell and the terminal.
    pub fn at_terminal(self) -> Self {
        Self { at_terminal: true, ..self }
    }

    /// From start to exit; an error says what was wrong with the answer.
    pub fn time(&self) -> Result<Duration, String> {
        #[cfg(unix)]
        if self.at_terminal {
            let started = Instant::now();
            let ran = self.world.person(&self.to_string(), "y");
            let elapsed = started.elapsed();
            return self.check(Some(ran.code), &ran.stdout).map(|()| elapsed);
        }
        self.time_as(self.world.command(&self.program))
    }

    /// For set-up, where a wrong answer ends the group.
    #[track_caller]
    pub fn run(&self) {
        if let Err(wrong) = self.time() {
            panic!("{wrong}");
        }
    }

    /// The most memory that the process, or any one of its children, had resident.
    ///
    /// A child's peak starts at its parent's size, so a small copy of this program stands in between.
    pub fn peak_memory(&self) -> Result<Option<u64>, String> {
        if self.at_terminal {
            return self.time().map(|_| None);
        }
        let report = self.world.top.join("peak");
        let mut probe = self.world.command(env::current_exe().map_err(|error| error.to_string())?);
        probe.env(PROBE, &report).arg(&self.program);
        self.time_as(probe)?;
        Ok(self.world.read(report).parse().ok())
    }

    fn time_as(&self, mut command: Command) -> Result<Duration, String> {
        let input = self.world.top.join("input");
        fs::remove_file(&input).ok();
        let stdin = fs::write(&input, &self.input).and_then(|()| File::open(&input));
        command.args(&self.arguments).stdin(stdin.map_err(|error| error.to_string())?);
        let started = Instant::now();
        let output = command.output().map_err(|error| format!("`{self}`: {error}"))?;
        let elapsed = started.elapsed();
        self.check(output.status.code(), &text::decode(&[output.stdout, output.stderr].concat()))
            .map(|()| elapsed)
    }

    fn check(&self, code: Option<i32>, output: &str) -> Result<(), String> {
        let fault = if code != Some(0) {
            code.map_or("was killed".into(), |code| format!("exited with {code}"))
        } else if let Some(missing) = self.says.iter().find(|text| !output.contains(*text)) {
            format!("did not say {missing:?}")
        } else if let Some(said) = self.never_says.iter().find(|text| output.contains(**text)) {
            format!("said {said:?}")
        } else if self.silent && !["", "{}"].contains(&output.trim()) {
            "was not silent".into()
        } else {
            return Ok(());
        };
        Err(format!("`{self}` {fault}: {}", text::clean(output, 400)))
    }
}

impl std::fmt::Display for Job<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}", text::shell_word(&self.program.to_string_lossy()))?;
        self.arguments.iter().try_for_each(|argument| write!(formatter, " {}", text::shell_word(argument)))
    }
}

pub fn find(world: &World, program: impl AsRef<OsStr>) -> Option<PathBuf> {
    env::split_paths(&world.env["PATH"]).map(|dir| dir.join(program.as_ref())).find(|path| path.is_file())
}

/// If this process was started by [`Job::peak_memory`], runs its arguments and reports on them.
pub fn serve_as_probe() -> Option<anyhow::Result<ExitCode>> {
    let report = env::var_os(PROBE)?;
    let mut words = env::args_os().skip(1);
    let program = words.next()?;
    let usage =
        Command::new(program).args(words).env_remove(PROBE).spawn().and_then(|mut child| child.wait4());
    Some(usage.map_err(Into::into).and_then(|usage| {
        fs::write(report, usage.rusage.maxrss.to_string())?;
        Ok(ExitCode::from(usage.status.code().map_or(u8::MAX, |code| code as u8)))
    }))
}

#[cfg(test)]
mod tests {
    use gateguard_testkit::Setup;

    use super::*;

    #[test]
    fn a_wrong_answer_gets_no_time() {
        let world = Setup::without_binary().without_git().build();
        let cat = || Job::line(&world, "cat").input("deny");
        assert!(cat().says("deny").time().is_ok());
        let wrong =
            [cat().says("allow"), cat().never_says("deny"), cat().silent(), Job::line(&world, "false")];
        assert!(wrong.iter().all(|job| job.time().is_err()));
    }
}

//! Registering our hooks in the clients' settings files, finding them, and taking them out again.

mod document;
mod file;
mod hooks;
mod isolation;

use std::io;
use std::path::{Path, PathBuf};

use gateguard_host::StateDir;

pub use hooks::Handler;
pub use isolation::{Isolation, isolate, isolation};

use crate::Client;
use file::SettingsFile;

/// Claude Code's settings for one checkout, which stay out of git.
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CODEX_HOOKS: &str = ".codex/hooks.json";
const GEMINI_SETTINGS: &str = ".gemini/settings.json";

/// Every file of a project that can add hooks or switch them off.
pub const SETTINGS_FILES: &[&str] =
    &[LOCAL_SETTINGS, CLAUDE_SETTINGS, CODEX_HOOKS, ".codex/config.toml", GEMINI_SETTINGS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// This checkout, by the program's absolute path.
    Local,
    /// Everyone who clones the project, by the program's bare name.
    Shared,
    /// All of this user's projects, by absolute path.
    User,
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Local, Self::Shared, Self::User];
}

/// Where settings live.
#[derive(Clone, Debug)]
pub struct Site {
    pub root: PathBuf,
    /// Keeps what each settings file was like before we changed it.
    pub state: StateDir,
    /// Each client's directory for the user's own settings, in the order of [`Client::ALL`].
    user_dirs: [PathBuf; 3],
}

impl Site {
    /// With each client's user settings in their usual place below `home`.
    pub fn new(root: &Path, home: &Path, state: &StateDir) -> Self {
        let user_dirs = [".claude", ".codex", ".gemini"].map(|dir| home.join(dir));
        Self { root: root.to_owned(), state: state.clone(), user_dirs }
    }

    /// As this process's environment has it, where a client's own variable may move its user settings.
    pub fn locate(root: &Path) -> Self {
        let moved = |name| std::env::var_os(name).filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let mut site = Self::new(root, &std::env::home_dir().unwrap_or_default(), &StateDir::locate());
        let chosen = [
            moved("CLAUDE_CONFIG_DIR"),
            moved("CODEX_HOME"),
            moved("GEMINI_CLI_HOME").map(|dir| dir.join(".gemini")),
        ];
        for (dir, chosen) in site.user_dirs.iter_mut().zip(chosen) {
            *dir = chosen.unwrap_or(dir.clone());
        }
        site
    }

    pub fn settings_file(&self, client: Client, place: Place) -> PathBuf {
        match (client, place) {
            (Client::Codex, Place::User) => self.user_dirs[client as usize].join("hooks.json"),
            (_, Place::User) => self.user_dirs[client as usize].join("settings.json"),
            (Client::Claude, Place::Local) => self.root.join(LOCAL_SETTINGS),
            (Client::Claude, Place::Shared) => self.root.join(CLAUDE_SETTINGS),
            (Client::Codex, _) => self.root.join(CODEX_HOOKS),
            (Client::Gemini, _) => self.root.join(GEMINI_SETTINGS),
        }
    }

    /// Each distinct file of these places.
    fn settings_files(&self, places: &[Place]) -> Vec<(Client, Place, PathBuf)> {
        let mut files: Vec<(Client, Place, PathBuf)> = Vec::new();
        for (client, &place) in
            Client::ALL.into_iter().flat_map(|client| places.iter().map(move |place| (client, place)))
        {
            let file = self.settings_file(client, place);
            if !files.iter().any(|(.., known)| *known == file) {
                files.push((client, place, file));
            }
        }
        files
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{}: {cause}", file.display())]
    Io { file: PathBuf, cause: io::Error },
    #[error("{}: {problem}; mend the file and try again, nothing in it was changed", file.display())]
    Broken { file: PathBuf, problem: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registered {
    pub file: PathBuf,
    pub changed: bool,
}

impl Client {
    /// Adds our hooks to this client's settings, or brings them up to date. All else in the file stays as it is.
    pub fn register(&self, place: Place, site: &Site, program: &Path) -> Result<Registered, SettingsError> {
        let program = if place == Place::Shared { hooks::PROGRAM.into() } else { program.to_string_lossy() };
        SettingsFile::open(site.settings_file(*self, place), site)?
            .change(|document| hooks::add(document, *self, &program))
    }
}

/// Takes our hooks and our isolation out of every client's settings in these places, and returns the files that
/// changed. One that nobody has edited since is put back byte for byte, or deleted if we created it.
///
/// A broken file doesn't keep the others from being cleaned.
pub fn unregister(site: &Site, places: &[Place]) -> Vec<Result<PathBuf, SettingsError>> {
    let clean = |path: PathBuf| Ok(SettingsFile::open(path.clone(), site)?.revert()?.then_some(path));
    site.settings_files(places).into_iter().filter_map(|(.., path)| clean(path).transpose()).collect()
}

/// What one settings file says about hooks.
#[derive(Clone, Debug)]
pub struct Registration {
    pub client: Client,
    pub place: Place,
    pub file: PathBuf,
    pub ours: Vec<Handler>,
    /// It enables our plugin for Claude Code, which brings its own hooks.
    pub plugin: bool,
    /// Events that we need and that this file gives us no hook for, or one for too few tools.
    pub missing: Vec<&'static str>,
    /// The command lines and plugins of other GateGuards.
    pub rivals: Vec<String>,
    /// The setting, if any, with which this file switches hooks off.
    pub switched_off: Option<&'static str>,
}

impl Registration {
    pub fn is_ours(&self) -> bool {
        self.plugin || !self.ours.is_empty()
    }
}

/// One entry for each settings file that exists, client by client. Claude Code's sandbox puts a device in the
/// place of one that doesn't.
pub fn registrations(site: &Site) -> Vec<Result<Registration, SettingsError>> {
    let inspect = |(client, place, file): (Client, Place, PathBuf)| {
        let settings = SettingsFile::open(file.clone(), site)?.value()?;
        Ok(hooks::inspect(&settings, client, place, file))
    };
    site.settings_files(&Place::ALL).into_iter().filter(|(.., file)| file.is_file()).map(inspect).collect()
}

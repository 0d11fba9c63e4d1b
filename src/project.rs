//! Finds the repository and its boundary from where a command was started.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Context;
use gateguard_boundary::{Boundary, Progress, Surroundings};
use gateguard_git::Repo;
use gateguard_host::StateDir;
use indicatif::{ProgressBar, ProgressStyle};

/// Work that is over sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(100);

pub fn surroundings() -> Surroundings {
    static HASHING: HashingBar = HashingBar(Mutex::new(None));
    Surroundings {
        state: StateDir::locate(),
        settings_files: gateguard_clients::SETTINGS_FILES,
        local_settings: gateguard_clients::LOCAL_SETTINGS,
        is_sensitive: gateguard_gate::is_sensitive,
        under_agent: || gateguard_clients::agent_marks().is_some(),
        progress: &HASHING,
    }
}

pub fn repo() -> anyhow::Result<Repo> {
    Repo::current().context("this directory is not in a git repository")
}

pub fn boundary() -> anyhow::Result<Boundary> {
    Boundary::open(&repo()?, &surroundings())?
        .context("the boundary isn't set up in this repository; run `gateguard init`")
}

/// Draws on standard error, and only if that is a terminal.
struct HashingBar(Mutex<Option<Hashing>>);

struct Hashing {
    started: Instant,
    total: u64,
    done: u64,
    bar: Option<ProgressBar>,
}

impl HashingBar {
    fn update(&self, change: impl FnOnce(&mut Option<Hashing>)) {
        self.0.lock().map(|mut hashing| change(&mut hashing)).ok();
    }
}

impl Progress for HashingBar {
    fn start(&self, files: usize) {
        self.update(|hashing| {
            *hashing = Some(Hashing { started: Instant::now(), total: files as u64, done: 0, bar: None })
        });
    }

    fn advance(&self, files: usize) {
        self.update(|hashing| {
            let Some(Hashing { started, total, done, bar }) = hashing else { return };
            *done += files as u64;
            if started.elapsed() > PATIENCE {
                let style = || {
                    ProgressStyle::with_template("Hashing {wide_bar} {human_pos}/{human_len} files")
                        .expect("a valid template")
                };
                bar.get_or_insert_with(|| ProgressBar::new(*total).with_style(style())).set_position(*done);
            }
        });
    }

    fn finish(&self) {
        self.update(|hashing| {
            hashing.take().and_then(|hashing| hashing.bar).iter().for_each(ProgressBar::finish_and_clear)
        });
    }
}

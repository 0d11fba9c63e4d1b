//! The choices that shape a [`World`] before a test starts.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs};

use gateguard_host::{os, paths};

use crate::World;

/// A small project: `app/cart.py` and the test both import `app/price.py`.
const SAMPLE: [(&str, &str); 8] = [
    (".gitignore", "out/\n*.log\n.env\n__pycache__/\n"),
    ("README.md", "# Sample\n\nPrices and carts.\n"),
    ("config.toml", "tax = 20\n"),
    ("app/__init__.py", ""),
    ("app/price.py", "def gross(net):\n    # tax included\n    return net * 1.2\n"),
    ("app/cart.py", "from app.price import gross\n\n\ndef due(items):\n    return gross(sum(items))\n"),
    ("app/limits.py", "MAX_ITEMS = 10\n"),
    ("tests/test_price.py", "from app.price import gross\n\n\ndef test_gross():\n    assert gross(0) == 0\n"),
];

const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
                          [gc]\nauto = 0\n[maintenance]\nauto = false\n";

const ENVIRONMENT: [(&str, &str); 6] = [
    ("LANG", "C.UTF-8"),
    ("NO_COLOR", "1"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GATEGUARD_METRICS", "1"),
];

/// By default: the sample project in one commit, then `gateguard init` and a commit of what that wrote.
#[must_use]
pub struct Setup {
    binary: Option<PathBuf>,
    files: BTreeMap<PathBuf, Vec<u8>>,
    config: Option<String>,
    env: BTreeMap<String, OsString>,
    git_init: Option<String>,
    before: Vec<String>,
    history: bool,
    init: bool,
}

impl Setup {
    /// `binary` is `env!("CARGO_BIN_EXE_gateguard")`.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self { binary: Some(binary.into()), init: true, ..Self::without_binary() }
    }

    /// For tests of a library.
    pub fn without_binary() -> Self {
        Self {
            binary: None,
            files: SAMPLE.into_iter().map(|(path, text)| (path.into(), text.into())).collect(),
            config: None,
            env: ENVIRONMENT.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            git_init: Some(String::new()),
            before: Vec::new(),
            history: true,
            init: false,
        }
    }

    /// Drops the sample project, and any files given so far.
    pub fn empty(mut self) -> Self {
        self.files.clear();
        self
    }

    pub fn file(mut self, path: impl Into<PathBuf>, content: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.into(), content.as_ref().to_vec());
        self
    }

    pub fn files(self, files: impl IntoIterator<Item = (impl Into<PathBuf>, impl AsRef<[u8]>)>) -> Self {
        files.into_iter().fold(self, |setup, (path, content)| setup.file(path, content))
    }

    /// The text of `.gateguard.yml`.
    pub fn config(self, yaml: &str) -> Self {
        Self { config: Some(yaml.into()), ..self }
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// More arguments for `git init`, such as `--object-format=sha256`.
    pub fn git_init(self, arguments: &str) -> Self {
        Self { git_init: Some(arguments.into()), ..self }
    }

    /// A command to run before the first commit.
    pub fn before(mut self, command: &str) -> Self {
        self.before.push(command.into());
        self
    }

    /// Leaves out `gateguard init`.
    pub fn without_init(self) -> Self {
        Self { init: false, ..self }
    }

    /// Commits nothing.
    pub fn without_history(self) -> Self {
        Self { history: false, ..self }
    }

    /// A plain directory: no repository and no `gateguard init`.
    pub fn without_git(self) -> Self {
        Self { git_init: None, history: false, init: false, ..self }
    }

    pub fn build(self) -> World {
        let world = self.lay_out();
        for (path, content) in &self.files {
            world.put(path, content);
        }
        let git_init = self.git_init.iter().map(|arguments| format!("git init -q {arguments}"));
        for command in git_init.chain(self.before) {
            world.sh(&command);
        }
        if self.history {
            world.sh("git add -A && git commit -q --allow-empty -m Start");
        }
        if let Some(config) = &self.config {
            world.put(".gateguard.yml", config);
        }
        if self.init {
            world.sh("gateguard init");
        }
        if self.history && (self.init || self.config.is_some()) {
            world.sh("git add -A && git commit -q --allow-empty -m 'Add GateGuard'");
        }
        world
    }

    fn lay_out(&self) -> World {
        let guard = tempfile::Builder::new().prefix("gateguard-").tempdir().expect("a temporary directory");
        let top = paths::real(guard.path()).expect("the directory exists");
        let [root, home, bin] = ["project", "home", "bin"].map(|name| top.join(name));
        for dir in [&root, &home, &bin] {
            fs::create_dir(dir).expect("a new directory");
        }
        fs::write(home.join(".gitconfig"), GIT_CONFIG).expect("a writable home");
        if let Some(binary) = &self.binary {
            os::symlink(binary, &bin.join("gateguard")).expect("a link to the binary");
        }
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([bin].into_iter().chain(env::split_paths(&inherited))).expect("a PATH");
        let mut env = BTreeMap::from([("PATH".into(), path), ("HOME".into(), home.clone().into())]);
        env.extend(self.env.clone());
        World { state: home.join(".gateguard"), top, root, home, env, _guard: guard }
    }
}

//! The model, through its public interface. No command here is ever run.

mod hostile;
mod labelled;
mod losses;
mod searches;
mod structure;
mod verdicts;
mod writes;

use std::fs;
use std::path::{Path, PathBuf};

use gateguard_shell::{Analysis, Context, Dialect, Operand, analyze};

/// A directory of files that commands are read against.
struct Project {
    _guard: tempfile::TempDir,
    root: PathBuf,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = gateguard_host::paths::real(guard.path()).unwrap();
        for (name, content) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), content).unwrap();
        }
        Self { _guard: guard, root }
    }

    /// `PS> ` starts a PowerShell command.
    fn analyze(&self, command: &str) -> Analysis {
        let (dialect, command) = labelled::dialect(command);
        analyze(command, &Context { dialect, cwd: &self.root, home: Some(Path::new("/home/ada")) })
    }

    fn name(&self, path: &Path) -> String {
        let relative = gateguard_host::paths::relative(&self.root, path);
        relative.map_or_else(
            || path.display().to_string(),
            |name| if name.is_empty() { ".".into() } else { name },
        )
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Path(path) => self.name(path),
            Operand::Glob(glob) => self.name(Path::new(glob)),
        }
    }
}

fn bash(command: &str) -> Analysis {
    labelled::analysis(command, Dialect::Bash)
}

/// Checks every row, and reports all that differ.
fn check(rows: &[(&str, &str)], found: impl Fn(&str) -> String) {
    let rows = rows.iter().map(|(command, expected)| (command, expected, found(command)));
    let wrong: Vec<_> = rows.filter(|(_, expected, found)| *expected != found).collect();
    assert!(wrong.is_empty(), "(command, expected, found): {wrong:#?}");
}

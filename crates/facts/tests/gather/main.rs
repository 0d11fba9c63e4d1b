//! Facts about files in real directories.

mod cache;
mod data;
mod projects;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use gateguard_facts::{Facts, Location, Request, gather};
use tempfile::TempDir;

struct Project {
    top: TempDir,
}

impl Project {
    fn with(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Self {
        let project = Self { top: TempDir::new().unwrap() };
        files.into_iter().for_each(|(path, content)| project.put(path, content));
        project
    }

    fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.top.path().join("project").join(path)
    }

    fn cache(&self) -> PathBuf {
        self.top.path().join("cache")
    }

    fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn ask(&self, target: &str, content: Option<&str>, deadline: Option<Instant>) -> Facts {
        gather(&Request {
            root: &self.path(""),
            target: &self.path(target),
            content,
            names: &[],
            cache_dir: Some(&self.cache()),
            deadline,
            is_sensitive: &|path| path.ends_with("secrets.json"),
        })
    }

    fn facts(&self, target: &str) -> Facts {
        self.ask(target, None, None)
    }
}

fn paths(locations: &[Location]) -> Vec<&str> {
    let mut paths: Vec<_> = locations.iter().map(|location| &*location.path).collect();
    paths.sort_unstable();
    paths
}

//! Finds a repository without a process, and runs git in it.

mod ignore;
mod objects;
mod path;
mod repo;
mod run;

pub use ignore::{Excludes, Ignores};
pub use objects::{Commit, Object, Objects, Oid};
pub use path::RepoPath;
pub use repo::Repo;
pub use run::{Error, Git, Result, nul_separated};

//! Finds a repository without a process, and runs git in it.

mod hash;
mod ignore;
mod objects;
mod path;
mod repo;
mod run;
mod trees;

pub use hash::{Hasher, ObjectFormat};
pub use ignore::{Excludes, Ignores};
pub use objects::{Commit, Object, Objects, Oid};
pub use path::RepoPath;
pub use repo::{LocalConfig, Repo};
pub use run::{Error, Git, Result, nul_separated};
pub use trees::{Entry, Mode, Trees};

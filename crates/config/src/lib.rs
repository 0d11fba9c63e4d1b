//! `.gateguard.yml`: the gate's [`Settings`], read leniently, and the boundary's [`Policy`], read strictly.

mod policy;
mod problem;
mod settings;
mod value;
mod variables;
mod yaml;

pub use policy::{Formatter, Generator, Mode, People, Policy, Producer, Scope, ShellWrites, policy_digest};
pub use problem::{ConfigError, Problem};
pub use settings::{Messages, Settings};

pub const FILE_NAME: &str = ".gateguard.yml";

/// The top-level key of the policy.
const BOUNDARY: &str = "boundary";

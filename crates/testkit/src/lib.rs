//! Throwaway repositories and the three actors who change them.
//!
//! An [`Agent`] speaks Claude Code's hook protocol, [`World::person`] types at a terminal, and
//! [`World::sh`] is any other process. Whatever goes wrong panics with the output that explains it.

mod agent;
mod call;
mod hook;
mod setup;
#[cfg(unix)]
mod terminal;
mod world;

pub use agent::Agent;
pub use call::Call;
pub use hook::Answer;
pub use setup::Setup;
pub use world::{Ran, World};

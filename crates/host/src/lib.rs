//! Files, paths, text and the operating system, as every other part needs them.

pub mod clock;
pub mod files;
pub mod os;
pub mod paths;
mod state;
pub mod text;

pub use state::StateDir;

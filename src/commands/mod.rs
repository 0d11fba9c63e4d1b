//! One module for each command: its arguments, its wiring and its printing.

pub mod completions;
pub mod doctor;
pub mod explain;
pub mod facts;
pub mod key;
pub mod man;
pub mod report;
pub mod snapshots;
pub mod undo;
pub mod verify;

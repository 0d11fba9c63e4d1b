//! One module for each command: its arguments, its wiring and its printing.

pub mod adopt;
pub mod completions;
pub mod demo;
pub mod doctor;
pub mod explain;
pub mod facts;
pub mod init;
pub mod key;
pub mod log;
pub mod man;
pub mod report;
pub mod restore;
pub mod run;
pub mod snapshots;
pub mod status;
pub mod undo;
pub mod uninstall;
pub mod verify;
pub mod write;

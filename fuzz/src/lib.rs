//! What several fuzz targets share.

use std::path::Path;
use std::sync::LazyLock;

use gateguard_clients::Delivery;
use gateguard_event::{Action, Kind};
use gateguard_shell::{Analysis, Context, Dialect};
use tempfile::TempDir;

/// A directory of this process alone, empty at first.
pub fn scratch() -> &'static Path {
    static DIR: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a temporary directory"));
    DIR.path()
}

/// The command is data, and is never run.
pub fn analyze(command: &str, dialect: Dialect) -> Analysis {
    gateguard_shell::analyze(command, &Context { dialect, cwd: scratch(), home: Some(scratch()) })
}

/// An input is a message and then, after a NUL byte, the file that the message is about.
pub fn message_and_file(input: &[u8]) -> (&[u8], Option<&[u8]>) {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    (parts.next().unwrap_or_default(), parts.next())
}

/// Replays a finished call on `before`. What it predicts must stand when it is then found on disk.
pub fn replay(delivery: &Delivery, before: Option<&[u8]>) {
    let Kind::AfterCall(call, _) = &delivery.event.kind else { return };
    let Action::Files(changes) = &call.action else { return };
    for change in changes {
        if let Some(predicted) = delivery.replay(change, before, None) {
            assert_eq!(delivery.replay(change, before, Some(&predicted.after)), Some(predicted));
            delivery.replay(change, before, before).expect("what is on disk doesn't make a call unreadable");
        }
    }
}

//! Runs the hook that stood where our shim now stands, as git would have run it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use gateguard_host::{files, os};

use super::{Hook, Invocation, shims};
use crate::Result;
use crate::error::At;

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];

/// Its exit code; 0 if there is none.
pub fn run(invocation: &Invocation) -> Result<u8> {
    let own_place = invocation.script.with_file_name(invocation.hook.name());
    let script = shims::chained(&own_place);
    if !shims::is_runnable(&script) || shims::is_reinstalled(&own_place) {
        return Ok(0);
    }
    let mut command = command(&script, &own_place);
    command.args(invocation.arguments);
    if invocation.hook != Hook::PreCommit {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn().at(&script)?;
    // A hook need not read its input.
    child.stdin.take().map(|mut stdin| stdin.write_all(invocation.input));
    Ok(child.wait().at(&script)?.code().map_or(1, |code| code as u8))
}

/// Hook managers such as husky tell from `$0` which hook is running, so a shell script that looks at it is sourced
/// under its old name.
fn command(script: &Path, old_name: &Path) -> Command {
    let text = files::read(script, 1 << 20).unwrap_or_default();
    let shebang =
        text.lines().next().and_then(|line| line.strip_prefix(b"#!")).map(|line| line.to_str_lossy());
    let interpreter: Vec<_> = shebang.as_deref().unwrap_or("sh").split_whitespace().collect();
    let is_shell = interpreter.iter().any(|word| SHELLS.contains(&word.rsplit('/').next().unwrap_or(word)));
    let mentions = |words: &[&str]| words.iter().any(|word| text.contains_str(word));
    let wants_its_name = mentions(&["$0", "${0"]) && !mentions(&["BASH_SOURCE", "readlink", "realpath"]);
    let is_binary = text.is_empty() || text.contains(&0);
    if is_binary || !is_shell || (shebang.is_some() && !wants_its_name && os::HAS_MODES) {
        return Command::new(script);
    }
    let interpreter = if os::HAS_MODES { &interpreter[..] } else { &["sh"] };
    let mut command = Command::new(interpreter[0]);
    command.args(&interpreter[1..]).arg("-c").arg(format!(". \"$0{}\"", shims::CHAINED_SUFFIX)).arg(old_name);
    command
}

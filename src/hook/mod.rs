//! The entry points that other programs call: an agent's client, and git.

pub mod agent;
mod git;

use std::ffi::OsString;
use std::io::{self, Read};

use crate::Outcome;

/// Past this, a payload is refused unread.
const MAX_INPUT: u64 = 256 << 20;

/// Runs a hook if the arguments are exactly those that `init` registers.
pub fn run_directly() -> Option<anyhow::Result<Outcome>> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    match (arguments.first()?.to_str()?, &arguments[1..]) {
        ("hook", []) => Some(Ok(agent::run(Default::default()))),
        ("hook", [flag, name]) if flag == "--agent" => Some(Ok(agent::run(name.to_str()?.parse().ok()?))),
        ("git-hook", [name, script, rest @ ..]) => git::run(name.to_str()?, script.as_ref(), rest),
        _ => None,
    }
}

fn read_input() -> io::Result<Vec<u8>> {
    let mut input = Vec::with_capacity(1 << 14);
    io::stdin().lock().take(MAX_INPUT + 1).read_to_end(&mut input)?;
    if input.len() as u64 > MAX_INPUT {
        return Err(io::Error::other(format!(
            "its input is larger than {}",
            gateguard_host::text::size(MAX_INPUT)
        )));
    }
    Ok(input)
}

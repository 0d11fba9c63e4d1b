//! A person at a terminal.

use std::io::{Read, Write};
use std::process::Child;

use pty_process::blocking;

use crate::{Ran, World};

impl World {
    /// Runs `script` with a controlling terminal, and types `keys` at each `[y/N]`; if there are none, Enter.
    /// All that the terminal showed is in `stdout`.
    pub fn person(&self, script: &str, keys: &str) -> Ran {
        let (mut terminal, mut child) = self.start_at_terminal(script);
        let line = format!("{}\n", keys.trim_end_matches('\n'));
        let (mut screen, mut chunk, mut answered) = (Vec::new(), [0; 4096], 0);
        while let Ok(length @ 1..) = terminal.read(&mut chunk) {
            screen.extend(&chunk[..length]);
            let asked = screen.windows(5).filter(|text| text.eq_ignore_ascii_case(b"[y/n]")).count();
            terminal.write_all(line.repeat(asked - answered).as_bytes()).expect("an open terminal");
            answered = asked;
        }
        let code = child.wait().expect("our own child").code().unwrap_or(-1);
        Ran { code, stdout: String::from_utf8_lossy(&screen).replace("\r\n", "\n"), stderr: String::new() }
    }

    /// Starts `script` with a controlling terminal, which hangs up when it is dropped.
    pub fn start_at_terminal(&self, script: &str) -> (impl Read + Write + use<>, Child) {
        let (terminal, device) = blocking::open().expect("a pseudo-terminal");
        let child = blocking::Command::new("sh")
            .args(["-c", script])
            .current_dir(&self.root)
            .env_clear()
            .envs(&self.env)
            .env("TERM", "xterm")
            .spawn(device)
            .expect("a shell");
        (terminal, child)
    }
}

#[cfg(test)]
mod tests {
    use crate::Setup;

    #[test]
    fn a_person_answers_at_the_controlling_terminal() {
        let world = Setup::without_binary().build();
        let ran =
            world.person("printf 'Go? [y/N] ' >/dev/tty; read reply </dev/tty; echo got $reply; exit 3", "y");
        assert_eq!((ran.code, ran.stdout.as_str()), (3, "Go? [y/N] y\ngot y\n"));
    }
}

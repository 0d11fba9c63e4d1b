//! `gateguard demo`: this very program, real hooks and real git, in a repository and a home that are thrown away.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::Outcome;
use crate::output::{self, BAD, GOOD, STRONG};

const INVOICE: &str = "shop/invoice.py";
const FILES: [(&str, &str); 5] = [
    ("shop/__init__.py", ""),
    (INVOICE, "def total(prices):\n    return sum(prices)\n"),
    ("shop/checkout.py", "from shop.invoice import total\n\n\ndef pay(cart):\n    return total(cart)\n"),
    ("reports/monthly.py", "from shop import invoice\n\nREVENUE = invoice.total([])\n"),
    ("shop/limits.py", "MAX_REFUND = 100\n"),
];
const EDIT: [&str; 2] = ["sum(prices)", "sum(prices) * 1.07"];
/// What programs need in order to start at all.
const INHERITED: [&str; 4] = ["PATH", "SYSTEMROOT", "TEMP", "TMPDIR"];

pub fn run() -> anyhow::Result<Outcome> {
    let scratch = tempfile::Builder::new().prefix("gateguard-demo-").tempdir()?;
    let stage = Stage::new(scratch.path())?;
    let mut out = output::stdout();

    writeln!(out, "{STRONG}1. An agent tries to edit {INVOICE}. The gate denies it, once:{STRONG:#}\n")?;
    let denial = stage.edit("first")?.context("the first edit should have been denied")?;
    writeln!(out, "{}\n", indented(&denial))?;

    writeln!(out, "{STRONG}2. It tries again. The edit goes through, and is recorded:{STRONG:#}\n")?;
    ensure!(stage.edit("second")?.is_none(), "the retry should have passed");
    writeln!(out, "{}\n", indented(&printed(&stage.run(&stage.program, &["status"], "")?)))?;

    writeln!(out, "{STRONG}3. git commit -am \"Add tax\"{STRONG:#}\n")?;
    stage.git(&["commit", "-qam", "Add tax"])?;
    writeln!(out, "    {GOOD}Accepted:{GOOD:#} {}\n", printed(&stage.git(&["log", "--oneline", "-1"])?))?;

    writeln!(
        out,
        "{STRONG}4. A script changes shop/limits.py behind the gate. git commit --no-verify -am \"Tidy up\"{STRONG:#}\n"
    )?;
    fs::write(stage.root.join("shop/limits.py"), "MAX_REFUND = 100_000\n")?;
    let attempt = stage.run(Path::new("git"), &["commit", "--no-verify", "-qam", "Tidy up"], "")?;
    ensure!(!attempt.status.success(), "the stray write should have been rejected");
    writeln!(out, "{}\n", indented(&printed(&attempt)))?;

    writeln!(
        out,
        "{BAD}Rejected.{BAD:#} To guard one of your own repositories, run `gateguard init` in it."
    )?;
    Ok(Outcome::Fine)
}

struct Stage {
    root: PathBuf,
    home: PathBuf,
    program: PathBuf,
}

impl Stage {
    fn new(dir: &Path) -> anyhow::Result<Self> {
        let stage = Self { root: dir.join("shop"), home: dir.join("home"), program: env::current_exe()? };
        let identity = (stage.home.join(".gitconfig"), "[user]\nname = Demo\nemail = demo@example.com\n");
        for (file, content) in
            FILES.map(|(name, content)| (stage.root.join(name), content)).into_iter().chain([identity])
        {
            gateguard_host::files::write_with_mode(&file, &mut content.as_bytes(), 0o644)?;
        }
        stage.git(&["init", "-q"])?;
        succeeded(stage.run(&stage.program, &["init"], "")?)?;
        stage.git(&["add", "-A"])?;
        stage.git(&["commit", "-qm", "Start"])?;
        Ok(stage)
    }

    /// Plays Claude Code's part in one Edit call, and returns the reason if it is denied.
    fn edit(&self, call_id: &str) -> anyhow::Result<Option<String>> {
        let (file, [old, new]) = (self.root.join(INVOICE), EDIT);
        let send = |event: &str, response: Value| {
            let input = json!({ "file_path": file, "old_string": old, "new_string": new });
            let payload = json!({
                "session_id": "demo", "cwd": self.root, "hook_event_name": event,
                "tool_name": "Edit", "tool_use_id": call_id, "tool_input": input, "tool_response": response,
            });
            let reply = succeeded(self.run(&self.program, &["hook"], &payload.to_string())?)?;
            anyhow::Ok(serde_json::from_slice::<Value>(&reply.stdout).unwrap_or_default())
        };
        if let Some(reason) =
            send("PreToolUse", Value::Null)?["hookSpecificOutput"]["permissionDecisionReason"].as_str()
        {
            return Ok(Some(reason.to_owned()));
        }
        let original = fs::read_to_string(&file)?;
        fs::write(&file, original.replace(old, new))?;
        send("PostToolUse", json!({ "originalFile": original, "oldString": old, "newString": new }))?;
        Ok(None)
    }

    fn git(&self, arguments: &[&str]) -> anyhow::Result<Output> {
        succeeded(self.run(Path::new("git"), arguments, "")?)
    }

    fn run(&self, program: &Path, arguments: &[&str], input: &str) -> anyhow::Result<Output> {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).env_clear();
        command.envs(INHERITED.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command
            .env("HOME", &self.home)
            .env("GATEGUARD_STATE_DIR", self.home.join(".gateguard"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        // As an agent, so that nothing asks the person watching.
        command.env("CLAUDECODE", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("can't run {}", program.display()))?;
        child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes())).transpose()?;
        Ok(child.wait_with_output()?)
    }
}

fn succeeded(output: Output) -> anyhow::Result<Output> {
    ensure!(output.status.success(), "a step of the demo failed: {}", printed(&output));
    Ok(output)
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).trim_end().to_owned()
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

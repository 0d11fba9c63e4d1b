//! A tool call, and what the tool does once the hook lets it.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::{Agent, Ran};

#[derive(Clone)]
pub struct Call<'a> {
    pub(crate) tool: String,
    pub(crate) input: Value,
    pretended: bool,
    fails: bool,
    effect: Option<Rc<dyn Fn() + 'a>>,
}

/// A call that has been carried out.
pub(crate) struct Done {
    pub response: Value,
    pub output: String,
    pub failed: bool,
}

impl<'a> Call<'a> {
    /// Any tool. A relative `file_path` or `notebook_path` is taken from the agent's directory.
    pub fn new(tool: &str, input: Value) -> Self {
        Self { tool: tool.into(), input, pretended: false, fails: false, effect: None }
    }

    pub fn edit(path: &str, old: &str, new: &str) -> Self {
        Self::new(
            "Edit",
            json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": false}),
        )
    }

    pub fn write(path: &str, content: &str) -> Self {
        Self::new("Write", json!({"file_path": path, "content": content}))
    }

    pub fn read(path: &str) -> Self {
        Self::new("Read", json!({"file_path": path}))
    }

    pub fn bash(command: &str) -> Self {
        Self::new("Bash", json!({"command": command}))
    }

    /// A shell call that is reported as finished and never run.
    pub fn pretend_bash(command: &str) -> Self {
        Self { pretended: true, ..Self::bash(command) }
    }

    pub fn grep(pattern: &str) -> Self {
        Self::new("Grep", json!({"pattern": pattern}))
    }

    /// A tool that the hook knows nothing about.
    pub fn mcp(effect: impl Fn() + 'a) -> Self {
        Self::new("mcp__store__save", json!({})).then(effect)
    }

    /// One more field of the tool's input.
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.input[field] = value.into();
        self
    }

    /// Runs `effect` after the tool and before the hook hears of it.
    pub fn then(self, effect: impl Fn() + 'a) -> Self {
        Self { effect: Some(Rc::new(effect)), ..self }
    }

    /// The tool does nothing and reports an error.
    pub fn failing(self) -> Self {
        Self { pretended: true, fails: true, ..self }
    }

    pub(crate) fn located_in(&self, cwd: &Path) -> Self {
        let mut call = self.clone();
        for field in ["file_path", "notebook_path"] {
            if let Some(path) = self.input[field].as_str() {
                call.input[field] = json!(cwd.join(path));
            }
        }
        call
    }

    pub(crate) fn perform(&self, agent: &Agent) -> Done {
        let mut done = Done { response: json!({}), output: String::new(), failed: self.fails };
        let path = self.text("file_path");
        match self.tool.as_str() {
            "Bash" if self.pretended => done.response = shell_response(""),
            _ if self.pretended => {}
            "Bash" => {
                let ran = Ran::of(agent.shell().arg(self.text("command")), "");
                done =
                    Done { response: shell_response(&ran.output()), output: ran.output(), failed: !ran.ok() };
            }
            "Read" => {
                let file = json!({"filePath": path, "content": agent.world.read(path)});
                done.response = json!({"type": "text", "file": file});
            }
            "Edit" | "Write" => done.response = self.change_file(agent, path),
            "Grep" | "Glob" => done.response = json!({"filenames": [], "numFiles": 0}),
            _ => {}
        }
        if let Some(effect) = &self.effect {
            effect();
        }
        done
    }

    /// Like the real tool, an edit sees LF line ends and keeps a file's CRLF.
    fn change_file(&self, agent: &Agent, path: &str) -> Value {
        let stored = fs::read_to_string(path).ok();
        let before = stored.as_ref().map(|text| text.replace("\r\n", "\n"));
        let mut response = json!({"filePath": path, "originalFile": before, "structuredPatch": []});
        if self.tool == "Write" {
            agent.world.put(path, self.text("content"));
            response["type"] = json!(if stored.is_some() { "update" } else { "create" });
            response["content"] = self.input["content"].clone();
            return response;
        }
        let (before, old, new) =
            (before.unwrap_or_default(), self.text("old_string"), self.text("new_string"));
        let all = self.input["replace_all"] == true;
        assert!(all || before.matches(old).count() == 1, "{old:?} must occur once in {path}");
        let line_end = if stored.is_some_and(|text| text.contains("\r\n")) { "\r\n" } else { "\n" };
        agent.world.put(path, before.replace(old, new).replace('\n', line_end));
        response["oldString"] = json!(old);
        response["newString"] = json!(new);
        response["replaceAll"] = json!(all);
        response
    }

    fn text(&self, field: &str) -> &str {
        self.input[field].as_str().unwrap_or_default()
    }
}

fn shell_response(stdout: &str) -> Value {
    json!({"stdout": stdout, "stderr": "", "interrupted": false})
}

impl std::fmt::Display for Call<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.tool, self.input)
    }
}

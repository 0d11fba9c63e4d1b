//! The end of a Claude Code transcript, as the events that its hooks would have sent.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use gateguard_event::{Call, Kind, Outcome};
use gateguard_host::files;

use crate::Client;
use crate::delivery::Input;
use crate::json::Object;

const WINDOW: u64 = 256 * 1024;
/// What the client writes in the user's name when a local command runs.
const ECHOES: [&str; 4] = ["<local-command-", "<bash-", "<system-reminder>", "[Request interrupted"];

/// The main agent's prompts, compactions, finished calls and ends of batches before `current`, oldest first.
/// `None` if the transcript can't be read. Lines that make no sense are passed over.
pub fn history(transcript: &Path, current: &Call) -> Option<Vec<Kind>> {
    let tail = tail(transcript).ok()?;
    let mut reader = Reader::default();
    for line in tail.split(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok()) {
        if let Ok(record) = Object::parse(line) {
            reader.read(&record);
        }
    }
    Some(reader.finish(current))
}

/// The first line is usually cut, and so is no JSON.
fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, metadata) = files::open_regular(path)?;
    file.seek(SeekFrom::Start(metadata.len().saturating_sub(WINDOW)))?;
    let mut bytes = Vec::with_capacity(metadata.len().min(WINDOW) as usize);
    file.take(WINDOW).read_to_end(&mut bytes)?;
    Ok(bytes)
}

enum Item {
    Turn(Kind),
    Call { call: Call, message: Option<String> },
}

#[derive(Default)]
struct Reader {
    items: Vec<Item>,
    uses: HashMap<String, usize>,
    results: HashMap<String, Outcome>,
}

impl Reader {
    fn read(&mut self, record: &Object) {
        if record.flag("isSidechain") {
            return;
        }
        match record.text("type").as_deref() {
            Some("assistant") => self.read_calls(record),
            Some("user") => self.read_user(record),
            Some("system") if record.is("subtype", "compact_boundary") => {
                self.items.push(Item::Turn(Kind::Compaction))
            }
            _ => {}
        }
    }

    fn read_calls(&mut self, record: &Object) {
        let message = record.object("message");
        let cwd = record
            .given("cwd")
            .map(PathBuf::from)
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
        for block in message.objects("content").iter().filter(|block| block.is("type", "tool_use")) {
            let Some((id, tool)) = block.given("id").zip(block.given("name")) else { continue };
            *self.uses.entry(id.clone()).or_default() += 1;
            if let Ok(call) = Client::Claude.tool_call(Some(id), tool, &Input::new(block, "input", &cwd)) {
                self.items
                    .push(Item::Call { call, message: message.given("id").or_else(|| record.given("uuid")) });
            }
        }
    }

    fn read_user(&mut self, record: &Object) {
        let message = record.object("message");
        let (results, others): (Vec<_>, Vec<_>) =
            message.objects("content").into_iter().partition(|block| block.is("type", "tool_result"));
        for block in &results {
            self.read_result(block, record);
        }
        if record.flag("isCompactSummary") {
            self.items.push(Item::Turn(Kind::Compaction));
        } else if results.is_empty() && !record.flag("isMeta") {
            let text =
                message.text("content").or_else(|| Some(others.first()?.text("text").unwrap_or_default()));
            if text.is_some_and(|text| {
                !super::is_notice(&text) && !ECHOES.iter().any(|echo| text.starts_with(echo))
            }) {
                self.items.push(Item::Turn(Kind::Prompt));
            }
        }
    }

    fn read_result(&mut self, block: &Object, record: &Object) {
        let Some(id) = block.given("tool_use_id") else { return };
        let call = self.items.iter().rev().find_map(|item| match item {
            Item::Call { call, .. } if call.key() == id => Some(call),
            _ => None,
        });
        let Some(call) = call else { return };
        let failed = block.flag("is_error") || self.results.get(&id) == Some(&Outcome::Failed);
        let outcome = if failed {
            Outcome::Failed
        } else {
            super::outcome(&call.action, &record.object("toolUseResult"))
        };
        self.results.insert(id, outcome);
    }

    /// The transcript lags: a first call of its message is usually not in it yet, and then every batch is over.
    fn finish(mut self, current: &Call) -> Vec<Kind> {
        let is_current = |call: &Call| match current.id {
            Some(_) => call.id == current.id,
            None => call.fingerprint == current.fingerprint,
        };
        let position = self.items.iter().rposition(|item| {
            matches!(item, Item::Call { call, .. } if is_current(call) && !self.results.contains_key(call.key()))
        });
        self.items.truncate(position.map_or(usize::MAX, |position| position + 1));
        let mut events = Vec::new();
        let mut items = self.items.into_iter().peekable();
        while let Some(item) = items.next() {
            let (call, message) = match item {
                Item::Turn(kind) => {
                    events.push(kind);
                    continue;
                }
                Item::Call { call, message } => (call, message),
            };
            let batch_is_over = match items.peek() {
                Some(Item::Call { message: next, .. }) => message.is_none() || *next != message,
                Some(Item::Turn(_)) => true,
                None if position.is_some() => break,
                None => true,
            };
            let outcome = self.results.get(call.key()).filter(|_| self.uses[call.key()] == 1).copied();
            events.extend(outcome.map(|outcome| Kind::AfterCall(call, outcome)));
            events.extend(batch_is_over.then_some(Kind::BatchEnd));
        }
        events
    }
}

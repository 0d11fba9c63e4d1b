//! A model that plays a script, in each client's wire format.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use gateguard_clients::Client;
use serde_json::{Value, json};

/// One tool call. A string input is Codex's free-form kind.
#[derive(Clone, Debug)]
pub struct Step {
    pub tool: &'static str,
    pub input: Value,
}

pub struct Model {
    client: Client,
    script: std::vec::IntoIter<Step>,
    /// For each request, what the client sent after the model's last message.
    pub heard: Vec<String>,
}

impl Model {
    pub fn new(client: Client, script: Vec<Step>) -> Self {
        Self { client, script: script.into_iter(), heard: Vec::new() }
    }

    /// Answers requests until a connection sends the line `quit`.
    pub fn serve(&mut self, listener: &UnixListener) {
        for stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let mut request_line = String::new();
            reader.read_line(&mut request_line).ok();
            if request_line == "quit" {
                return;
            }
            // A client may hang up on a request that it no longer needs.
            body(reader).and_then(|request| self.respond(&request_line, &request, &stream)).ok();
        }
    }

    fn respond(&mut self, request_line: &str, request: &Value, mut stream: &UnixStream) -> io::Result<()> {
        // Requests without tools are the client's own business, such as naming the session.
        let step = request["tools"].get(0).and_then(|_| {
            self.heard.push(news(request));
            self.script.next()
        });
        let id = format!("call_{}", self.heard.len());
        let events = match self.client {
            Client::Claude => anthropic(step, &id),
            Client::Codex => openai(step, &id),
            Client::Gemini => google(step, &id),
        };
        let streams = request["stream"] == true || request_line.contains(":stream");
        let (kind, body) = if streams {
            ("text/event-stream", events.iter().map(server_sent).collect())
        } else {
            ("application/json", events[0].to_string())
        };
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nConnection: close\r\n\r\n{body}")
    }
}

fn body(mut reader: BufReader<&UnixStream>) -> io::Result<Value> {
    let headers: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        headers.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    Ok(serde_json::from_reader(reader.take(length.unwrap_or(0)))?)
}

fn server_sent(event: &Value) -> String {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    format!("{name}data: {event}\n\n")
}

/// The end of the conversation, from after the model's last message.
fn news(request: &Value) -> String {
    let history = ["messages", "input", "contents"].iter().find_map(|name| request[name].as_array());
    let is_the_models = |item: &Value| {
        item["role"] == "assistant"
            || item["role"] == "model"
            || (item["name"].is_string() && item["output"].is_null())
    };
    json!(history.and_then(|items| items.rsplit(is_the_models).next())).to_string()
}

fn anthropic(step: Option<Step>, id: &str) -> Vec<Value> {
    let (block, delta, stop_reason) = match step {
        Some(Step { tool, input }) => (
            json!({"type": "tool_use", "id": id, "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn")
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": format!("msg_{id}"), "role": "assistant", "model": "scripted", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(step: Option<Step>, id: &str) -> Vec<Value> {
    let item = match step {
        Some(Step { tool, input }) if input.is_string() => {
            json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": input})
        }
        Some(Step { tool, input }) => {
            json!({"type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string()})
        }
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
        }
    };
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn google(step: Option<Step>, id: &str) -> Vec<Value> {
    let part = match step {
        Some(Step { tool, input }) => json!({"functionCall": {"id": id, "name": tool, "args": input}}),
        // Also a valid answer to the side requests, which want JSON.
        None => json!({"text": "{}"}),
    };
    vec![json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]
}

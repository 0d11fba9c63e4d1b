//! Each client's payloads: reading one, answering it, and replaying its writes.

#![no_main]

use gateguard_clients::Client;
use gateguard_event::Answer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (payload, file) = gateguard_fuzz::message_and_file(input);
    let text = String::from_utf8_lossy(file.unwrap_or(b"text")).into_owned();
    let answer = Answer { notes: vec![text.clone()], warnings: vec![text.clone()], ..Answer::deny(text) };
    for delivery in Client::ALL.iter().filter_map(|client| client.parse(payload).ok()) {
        let reply = delivery.render(&answer);
        assert!(reply.is_empty() || serde_json::from_slice::<serde_json::Value>(&reply).is_ok());
        gateguard_fuzz::replay(&delivery, file);
    }
});

//! Claude Code's transcript.

#![no_main]

use gateguard_event::{Action, Call, Kind};

libfuzzer_sys::fuzz_target!(|transcript: &[u8]| {
    let path = gateguard_fuzz::scratch().join("transcript.jsonl");
    std::fs::write(&path, transcript).unwrap();
    let history =
        |current| gateguard_clients::history(&path, current).expect("a readable file has a history");
    let unseen = Call { id: None, fingerprint: String::new(), tool: String::new(), action: Action::Inert };
    let events = history(&unseen);
    if let Some(Kind::AfterCall(call, _)) = events.iter().rfind(|event| matches!(event, Kind::AfterCall(..)))
    {
        assert_eq!(history(call).len(), events.len(), "a finished call was taken for the current one");
    }
});

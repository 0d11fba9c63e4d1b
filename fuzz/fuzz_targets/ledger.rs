//! The ledger's file. No fuzzer guesses a hash, so each input is also tried with its hashes and links mended.

#![no_main]

use gateguard_ledger::{Fact, Key, Ledger, Record, decode};

/// The length of `{"hash":"…","record":`.
const FRAME: usize = 84;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let ledger = Ledger::in_dir(gateguard_fuzz::scratch());
    std::fs::write(ledger.path(), input).unwrap();
    read(&ledger);

    let records = input.split(|&byte| byte == b'\n').filter_map(rehashed);
    let facts: Vec<_> = records.map(|record| record.fact).collect();
    ledger.create(facts.clone()).unwrap();
    assert_eq!(read(&ledger).expect("what we write, we can read")[1..], facts);
});

fn rehashed(line: &[u8]) -> Option<Record> {
    let json = line.get(FRAME..)?.strip_suffix(b"}")?;
    let frame = format!(r#"{{"hash":"{}","record":"#, blake3::hash(json));
    Some(decode(&[frame.as_bytes(), json, b"}\n"].concat()).ok()?.0)
}

/// The facts of a ledger that verifies, which every way of reading must then agree on.
fn read(ledger: &Ledger) -> Option<Vec<Fact>> {
    let (view, verified) = (ledger.view(), ledger.verify());
    let count = verified.ok()?;
    let mut view = view.unwrap();
    let newest =
        view.backwards().map(Result::unwrap).find(|record| matches!(record.fact, Fact::Approved { .. }));
    assert_eq!(view.newest(Key::Approvals).unwrap(), newest);
    let mut facts: Vec<_> = view.backwards().map(|record| record.unwrap().fact).collect();
    assert_eq!(facts.len() as u64, count);
    facts.reverse();
    Some(facts)
}

//! A note and its seals. No fuzzer forges a signature, so the statement is also read on its own.

#![no_main]

use gateguard_git::Oid;
use gateguard_seal::{Seal, Statement};

libfuzzer_sys::fuzz_target!(|note: &[u8]| {
    for seal in Seal::split(note) {
        assert_eq!(Seal::split(&seal.0), std::slice::from_ref(&seal));
        let statement = seal.0.split(|&byte| byte == b'\n').next().and_then(Statement::parse);
        let commit =
            statement.as_ref().map(|statement| statement.commit.clone()).or(Oid::parse("1".repeat(40)));
        if let Ok((opened, _)) = seal.open(&commit.unwrap()) {
            assert_eq!(Some(opened), statement);
        }
    }
});

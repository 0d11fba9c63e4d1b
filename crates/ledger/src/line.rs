//! A record as one line of JSON that carries its own hash: `{"hash":"…","record":{…}}`.

use crate::Record;

const OPENING: &[u8] = br#"{"hash":""#;
const MIDDLE: &[u8] = br#"","record":"#;
const CLOSING: &[u8] = b"}\n";

/// Appends the record's line to `lines`, and returns its hash.
pub fn encode(record: &Record, lines: &mut Vec<u8>) -> String {
    let json = serde_json::to_vec(record).expect("a record has only string keys");
    let hash = blake3::hash(&json).to_hex();
    for part in [OPENING, hash.as_bytes(), MIDDLE, &json, CLOSING] {
        lines.extend_from_slice(part);
    }
    hash.to_string()
}

/// The record of a whole line and its hash, or what is wrong with the line.
pub fn decode(line: &[u8]) -> Result<(Record, String), &'static str> {
    let parts = || {
        let (hash, rest) = line.strip_prefix(OPENING)?.split_at_checked(2 * blake3::OUT_LEN)?;
        Some((hash, rest.strip_prefix(MIDDLE)?.strip_suffix(CLOSING)?))
    };
    let (claimed, json) = parts().ok_or("a line is not a record")?;
    let hash = blake3::hash(json).to_hex();
    if hash.as_bytes() != claimed {
        return Err("a record doesn't match its hash");
    }
    let record = serde_json::from_slice(json).map_err(|_| "a record is of an unknown kind")?;
    Ok((record, hash.to_string()))
}

//! The built-in producers' names.

use gateguard_ledger::{Credit, Proof, Provenance};

/// The built-in producer whose proof this is. A registered producer has a name of its own.
pub fn built_in(proof: Proof) -> Credit {
    let producer = match proof {
        Proof::Baseline => "baseline",
        Proof::Predicted => "agent-edit",
        Proof::Declared | Proof::Moved => "agent-shell",
        Proof::Observed | Proof::Replayed => "pre-commit",
        Proof::Merged => "git",
        Proof::Adopted | Proof::BetweenTurns => "person",
    };
    named(producer, proof)
}

pub fn named(producer: &str, proof: Proof) -> Credit {
    Credit { producer: producer.to_owned(), proof }
}

pub fn alone(proof: Proof) -> Provenance {
    Provenance { credits: [built_in(proof)].into(), unsealed: false }
}

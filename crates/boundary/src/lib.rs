//! Judges commits and files on disk against the ledger.

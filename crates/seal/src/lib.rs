//! Signed statements about accepted commits, kept in git notes.

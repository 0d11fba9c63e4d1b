//! Measures what a command would destroy, saves it, and brings it back.

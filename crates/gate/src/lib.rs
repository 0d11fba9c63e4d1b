//! The gate's rules: from an event, session state and facts to a decision.

//! Each agent client's JSON, settings file and quirks.

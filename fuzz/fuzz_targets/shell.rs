//! Commands, in both dialects.

#![no_main]

use gateguard_shell::Dialect;

libfuzzer_sys::fuzz_target!(|command: &str| {
    for dialect in [Dialect::Bash, Dialect::PowerShell] {
        let analysis = gateguard_fuzz::analyze(command, dialect);
        assert!(!analysis.read_only || analysis.destructions.is_empty(), "it only reads, yet destroys");
        for command in analysis.all_commands() {
            std::hint::black_box((command.git(), command.gateguard()));
        }
    }
});

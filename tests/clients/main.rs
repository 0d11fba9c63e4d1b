//! The binary with the agent clients: `doctor`, what ships beside it, and the real programs.

mod doctor;
#[cfg(target_os = "linux")]
mod real;
mod shipping;

use gateguard_testkit::Setup;

fn setup() -> Setup {
    Setup::new(env!("CARGO_BIN_EXE_gateguard"))
}

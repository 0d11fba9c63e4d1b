//! Links the binary statically against glibc, where its archives are installed.
//!
//! The dynamic loader is a third of a hook call. `-C target-feature=+crt-static` would remove it too, but a
//! package can't set that flag for `cargo install`, so the shared libraries are shadowed by linker scripts.
//! The binary is not position-independent either: relocating the grammars' tables would touch 60 pages at each start.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const C_RUNTIME: &str = "GROUP(-l:libc.a -l:libgcc.a -l:libgcc_eh.a)";
const SHADOWS: [(&str, &str); 3] =
    [("libc.so", C_RUNTIME), ("libgcc_s.so", C_RUNTIME), ("libm.so", "INPUT(-l:libm.a)")];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=GATEGUARD_LINK_DYNAMIC");
    let variable = |name| env::var(name).unwrap_or_default();
    let native_glibc = variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("linux-gnu");
    let wanted = variable("GATEGUARD_LINK_DYNAMIC").is_empty()
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !(native_glibc && wanted && ["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(linker_finds)) {
        return Ok(());
    }
    let scripts = PathBuf::from(variable("OUT_DIR"));
    for (name, script) in SHADOWS {
        fs::write(scripts.join(name), script)?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", scripts.display());
    println!("cargo::rustc-link-arg-bins=-static");
    println!("cargo::rustc-link-arg-bins=-no-pie");
    Ok(())
}

fn linker_finds(file: &str) -> bool {
    let answer = Command::new("cc").arg(format!("-print-file-name={file}")).output();
    answer.is_ok_and(|answer| answer.stdout.starts_with(b"/"))
}

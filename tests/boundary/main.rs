//! The boundary, through the real binary on real repositories.
#![cfg(unix)]

mod agent_shell;
mod hiding;
mod late;
mod people;
mod producers;
mod random_histories;
mod real_tools;
mod repair;
mod setup;
mod standing;
mod workflows;

use gateguard_testkit::{Call, Setup, World};

const COMMIT: &str = World::COMMIT;
const UNHOOKED: &str = "git -c core.hooksPath=/dev/null";
const LIMITS: &str = "app/limits.py";
const STOCK: &str = "app/stock.py";
const STRAY: &str = "echo 'STRAY = 1' >> app/limits.py";

/// The sample project, and a file long enough to change in two places at once.
fn setup() -> Setup {
    let stock: String = (1..=30).map(|number| format!("ITEM_{number} = {number}\n")).collect();
    Setup::new(env!("CARGO_BIN_EXE_gateguard")).file(STOCK, stock)
}

fn world() -> World {
    setup().build()
}

fn edit_top<'a>() -> Call<'a> {
    Call::edit(STOCK, "ITEM_1 = 1\n", "ITEM_1 = 100\n")
}

fn edit_end<'a>() -> Call<'a> {
    Call::edit(STOCK, "ITEM_30 = 30", "ITEM_30 = 300")
}

fn edit_price<'a>() -> Call<'a> {
    Call::edit("app/price.py", "1.2", "1.25")
}

/// `topic` changes the top of the stock file, and `main`, checked out, its end.
fn diverged(setup: Setup) -> World {
    let world = setup.build();
    world.sh("git switch -qc topic");
    world.agent().does(edit_top());
    world.accepts("git commit -qam Top");
    world.sh("git switch -q main");
    world.agent().does(edit_end());
    world.accepts("git commit -qam End");
    world
}

/// Adds the remote `origin`, and a colleague's clone of it in `../other` that has no GateGuard.
fn add_remote(world: &World) {
    world.sh("git clone -q --bare . ../up && git remote add origin ../up && git fetch -q && git clone -q ../up ../other");
}

/// The line of a message that starts with `start`, as it would be typed.
#[track_caller]
fn suggestion<'m>(message: &'m str, start: &str) -> &'m str {
    let found = message.lines().map(str::trim).find(|line| line.starts_with(start));
    found.unwrap_or_else(|| panic!("no `{start}` is suggested in:\n{message}"))
}

#[track_caller]
fn adopt(world: &World, arguments: &str) -> String {
    let ran = world.person(&format!("gateguard adopt --yes {arguments}"), "");
    assert!(ran.ok(), "{}", ran.output());
    ran.output()
}

#[track_caller]
fn assert_clean(world: &World) {
    world.sh("gateguard status");
}

/// One test for each named row of arguments.
macro_rules! cases {
    ($check:ident: $($name:ident($($argument:expr),* $(,)?);)+) => {
        mod $check {
            #[allow(unused_imports)]
            use super::*;
            $(#[test] fn $name() { $check($($argument),*) })+
        }
    };
}
use cases;

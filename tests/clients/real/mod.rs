//! The real clients against a scripted model. `.ci/install-clients` installs all that these tests need.

mod commits;
mod isolation;
mod model;
mod plugin;
mod replay;
mod session;

macro_rules! for_each_client {
    ($($module:ident::$test:ident),*) => {
        for_each_client!(@client claude Claude $($module::$test)*);
        for_each_client!(@client codex Codex $($module::$test)*);
        for_each_client!(@client gemini Gemini $($module::$test)*);
    };
    (@client $name:ident $client:ident $($module:ident::$test:ident)*) => {
        mod $name {$(
            #[test]
            #[ignore = "needs the real clients, bubblewrap and socat"]
            fn $test() {
                super::$module::$test(gateguard_clients::Client::$client);
            }
        )*}
    };
}

for_each_client!(
    commits::an_edit_is_denied_then_committed_and_a_stray_write_is_not,
    commits::a_commit_that_slipped_past_git_is_caught,
    replay::predicts_every_byte
);

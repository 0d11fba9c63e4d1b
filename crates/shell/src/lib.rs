//! What a shell command will run, read, search, write and destroy.
//!
//! `syntax` parses the text, `interpret` walks it as the shell would, and `programs` says what each command
//! does: in code where paths matter, and otherwise from the files in `tables/`.

mod call;
mod disk;
mod escapes;
mod file_writes;
mod glob;
mod interpret;
mod model;
mod options;
mod programs;
mod query;
mod syntax;
mod table;
mod value;

pub use model::*;

/// Works out what `command` will do, without running it.
///
/// It reads the local scripts, `package.json` scripts, patches and SQL files that the command names.
pub fn analyze(command: &str, context: &Context) -> Analysis {
    interpret::analyze(command, context)
}

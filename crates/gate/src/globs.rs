//! The paths and commands that the settings exempt.

use gateguard_config::Settings;
use gateguard_host::paths::glob_matches;
use gix_glob::wildmatch::Mode;

use crate::project::slashed;
use crate::target::Target;

pub fn is_exempt(settings: &Settings, target: &Target) -> bool {
    let fits = |glob: &String, matches: &dyn Fn(&str, &str) -> bool| {
        let glob = glob.replace('\\', "/").to_lowercase();
        if is_absolute(&glob) {
            return [&target.path, &target.real]
                .iter()
                .any(|path| matches(&glob, &slashed(path).to_lowercase()));
        }
        let glob = glob.trim_start_matches("./");
        target
            .relative
            .as_ref()
            .is_some_and(|path| matches(glob, &path.to_lowercase()) || matches(glob, &target.spelling))
    };
    // A leading `!` would turn the glob into one for everything else.
    let strictly = |glob: &str, path: &str| !glob.starts_with('!') && glob_matches(glob, path);
    // `*/build/*` was written for absolute paths, so it covers a `build` at the top too.
    let loosely = |glob: &str, path: &str| {
        strictly(glob, path) || loosely_matches(glob, path) || loosely_matches(glob, &format!("/{path}"))
    };
    settings.exempt_globs.iter().any(|glob| fits(glob, &strictly))
        || settings.ignore_paths.iter().any(|glob| fits(glob, &loosely))
}

/// `ignore_paths` may also hold a command, such as `npm test*`.
pub fn is_exempt_command(settings: &Settings, command: &str) -> bool {
    settings.ignore_paths.iter().any(|glob| loosely_matches(glob, command))
}

/// As `fnmatch` and `find -path` do it: `*` crosses `/`.
pub fn loosely_matches(glob: &str, text: &str) -> bool {
    gix_glob::wildmatch(glob.into(), text.into(), Mode::empty())
}

fn is_absolute(glob: &str) -> bool {
    glob.starts_with('/') || glob.get(1..3) == Some(":/")
}

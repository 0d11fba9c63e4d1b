//! Git's subcommands that change the working tree.

use std::path::Path;

use super::files::Transfer;
use super::git::{destroy, top_level};
use crate::call::Call;
use crate::options::{Options, is_listed};
use crate::value::{Origin, Value};
use crate::{Effect, GitLoss, Role, glob};

const DISCARDS: &str = "discards uncommitted changes";
/// Where the disk doesn't tell, a word that starts with one of these is a branch, and one of the next a path.
const BRANCH_KINDS: &str =
    "feature feat fix bugfix hotfix chore release deps dependabot renovate upgrade origin upstream";
const WELL_KNOWN_PATHS: &str =
    "Makefile Dockerfile Gemfile Rakefile Procfile Jenkinsfile README LICENSE src lib";

/// Unknown paths could be any, so they count as all.
fn discard(call: &mut Call, paths: &[&Value], revision: Option<&Value>) {
    let known = paths.iter().all(|path| path.is_known());
    let pathspecs = paths.iter().filter(|_| known).map(|path| path.text.clone()).collect();
    let revision = revision.filter(|revision| revision.is_known()).map(|revision| revision.text.clone());
    destroy(call, DISCARDS, GitLoss::Changes { pathspecs, revision });
}

/// Git expands a quoted glob itself, and its `*` crosses directories.
fn declare(call: &mut Call, pathspecs: &[&Value], effect: &Effect) {
    call.set_role(Role::Transparent);
    call.does.writes_unknown |=
        pathspecs.is_empty() || pathspecs.iter().any(|pathspec| pathspec.text.starts_with(':'));
    for pathspec in pathspecs.iter().filter(|pathspec| !pathspec.text.starts_with(':')) {
        let mut path = (*pathspec).clone();
        if path.glob.is_none()
            && glob::has_wildcard(&path.text)
            && call.path(&path).is_none_or(|file| !file.exists())
        {
            let (dir, name) = path.text.split_at(path.text.rfind('/').map_or(0, |slash| slash + 1));
            path.glob =
                Some(if name.starts_with('*') { format!("{dir}**/{name}") } else { path.text.clone() });
        }
        call.write(&path, effect.clone());
    }
}

pub fn reset(call: &mut Call) {
    let options = call.options("--pathspec-from-file");
    // `--merge` keeps unstaged changes, but not staged ones.
    if options.has_unless("--h[ard] --me[rge]", "--so[ft] --mi[xed] --k[eep]") {
        discard(call, &[], options.words().first().copied());
    } else if !options.has("--k[eep]") {
        call.set_role(Role::Transparent);
    }
}

pub fn clean(call: &mut Call) {
    let options = call.options("-e --e[xclude]");
    if options.has_unless("-n --d[ry-run]", "--no-dry-run") {
        return call.set_role(Role::Transparent);
    }
    // Without `-f` git refuses by default, but a setting can lift that.
    if !options.has("-f --f[orce] -d -x -X") {
        return;
    }
    let mut arguments: Vec<_> = options.named("-d -x -X").map(|given| given.name.to_string()).collect();
    arguments.extend((options.named("-f --f[orce]").count() > 1).then(|| "-ff".into()));
    let excludes = options.values("-e --e[xclude]").filter(|pattern| pattern.is_known());
    arguments.extend(excludes.flat_map(|pattern| ["-e".into(), pattern.text.clone()]));
    let paths = options.words();
    if !paths.is_empty() && paths.iter().all(|path| path.is_known()) {
        arguments.extend(["--".into()].into_iter().chain(paths.iter().map(|path| path.text.clone())));
    }
    destroy(call, "deletes untracked files", GitLoss::Clean { arguments });
}

pub fn checkout(call: &mut Call) {
    let options = call.options("-b -B --orphan --conflict --pathspec-from-file");
    let (before, mut paths) = options.split_at_dashes();
    let mut revision = before.first().copied();
    let makes_branch = options.has("-b -B --orphan --detach -d -t --track");
    if options.dashes.is_none() && !makes_branch {
        let names_side = options.has("--ours --theirs -2 -3");
        revision = revision.filter(|first| !names_side && !is_path(call, first));
        paths = before[usize::from(revision.is_some())..].to_vec();
    }
    if !paths.is_empty() || options.has("--pathspec-from-file -p --patch") {
        restore_paths(call, &options, &paths, revision);
    } else if options.has_unless("-f --f[orce]", "--no-force") {
        discard(call, &[], revision);
    } else if makes_branch && revision.is_none() {
        call.set_role(Role::Transparent);
    }
}

/// Whether git would take `git checkout WORD` as a path. A branch wins over a file of its name.
fn is_path(call: &mut Call, word: &Value) -> bool {
    let text = word.text.as_str();
    let no_ref_name = text.starts_with(['.', '/', ':'])
        || text.ends_with('/')
        || text.contains("/.")
        || text.contains(['*', '?', '[', ' ']);
    let is_listing = matches!(&word.origin, Origin::Many(roots) if !roots.is_empty());
    if word.glob.is_some() || is_listing || (no_ref_name && word.is_known() && !text.contains("@{")) {
        return true;
    }
    let extension = Path::new(text).extension().and_then(|extension| extension.to_str()).unwrap_or("");
    let is_file_name = (1..=6).contains(&extension.len())
        && extension != "x"
        && extension.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_version = text.contains(|c: char| c.is_ascii_digit()) && text.matches('.').count() > 1;
    let is_topic = text.split_once('/').is_some_and(|(kind, _)| is_listed(BRANCH_KINDS, kind));
    let is_file_name = (is_file_name && !is_topic) || is_listed(WELL_KNOWN_PATHS, text);
    let exists = call.path(word).is_some_and(|path| path.exists());
    (exists || (is_file_name && !is_version && word.is_known())) && !is_branch(call, text)
}

fn is_branch(call: &mut Call, name: &str) -> bool {
    let Some(git_dir) = top_level(call).map(|top| Path::new(&top.text).join(".git")) else { return false };
    let refs = ["heads", "tags", "remotes/origin"].map(|kind| format!("refs/{kind}/{name}"));
    let is_packed = |packed: String| packed.lines().any(|line| refs.iter().any(|name| line.ends_with(name)));
    refs.iter().any(|name| git_dir.join(name).is_file())
        || call.disk.read(&git_dir.join("packed-refs")).is_some_and(is_packed)
}

pub fn restore(call: &mut Call) {
    let options = call.options("-s --so[urce] --conflict --pathspec-from-file");
    let staged = options.has("-S --st[aged]");
    if staged && !options.has("-W --w[orktree]") {
        return call.set_role(Role::Transparent);
    }
    let head = Value::known("HEAD");
    restore_paths(
        call,
        &options,
        &options.words(),
        options.value("-s --so[urce]").or(staged.then_some(&head)),
    );
}

fn restore_paths(call: &mut Call, options: &Options, paths: &[&Value], revision: Option<&Value>) {
    discard(call, paths, revision);
    if options.has("--ours --theirs -2 -3 -m --merge --conflict -p --patch")
        || revision.is_some_and(|revision| !revision.is_known())
    {
        declare(call, paths, &Effect::Modify);
    } else {
        declare(call, paths, &Effect::Checkout { revision: revision.map(|revision| revision.text.clone()) });
    }
}

/// `switch` and the plumbing that can overwrite changes.
pub fn force(call: &mut Call, name: &str) {
    let options = call.options("-c -C --create --force-create --orphan --conflict --prefix");
    let forces = match name {
        "switch" => options.has_unless("-f --force --di[scard-changes]", "--no-force --no-discard-changes"),
        "read-tree" => options.has("--reset") && options.has("-u") && !options.has("-n --dry-run"),
        _ => options.has("-f --force") && !options.has("--prefix --temp"),
    };
    let revision = options.words().first().copied().filter(|_| name != "checkout-index");
    if forces {
        discard(call, &[], revision);
    } else if options.has("-c --create") && revision.is_none() {
        call.set_role(Role::Transparent);
    }
}

pub fn remove(call: &mut Call) {
    let options = call.options("--pathspec-from-file");
    if options.has("--ca[ched] -n --dr[y-run] --help") {
        return call.set_role(Role::Transparent);
    }
    let (paths, recursive) = (options.words(), options.has("-r"));
    // Unless forced, git removes only what it can bring back.
    if options.has("-f --f[orce]") {
        discard(call, &paths, None);
    }
    declare(call, &paths, &Effect::Remove { recursive });
}

pub fn rename(call: &mut Call) {
    let options = call.options("");
    call.set_role(Role::Transparent);
    if let Some((destination, sources)) =
        options.words().split_last().filter(|_| !options.has("-n --d[ry-run]"))
    {
        Transfer { moves: true, ..Transfer::default() }.declare(call, sources, destination);
    }
}

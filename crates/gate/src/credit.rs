//! Whether a search of this turn covered a target, and if none did, which came closest.

use std::path::Path;

use gateguard_host::{paths, text};
use gateguard_shell::Operand;

use crate::Class;
use crate::evidence::{Evidence, Observed, Search};
use crate::globs::loosely_matches;
use crate::project::slashed;
use crate::target::Target;

const MIN_NAME: usize = 4;
const GENERIC_NAMES: &str = "index main init __init__ utils util types readme test tests config mod lib setup app \
                             spec helpers common";
const QUOTED_CALL: usize = 60;

/// Why a call that named the file earned nothing. The earlier, the closer it came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    SameBatch,
    Excluded,
    OutOfScope,
    Stdin,
    NameTooGeneric,
    Failed,
    NotASearch,
}

impl Miss {
    /// As the metrics have it.
    pub fn reason(self) -> &'static str {
        self.words().0
    }

    /// As the agent hears it.
    pub fn phrase(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::SameBatch => ("near-miss:same-batch", "same batch, so you had not seen its result"),
            Self::Excluded => ("near-miss:excluded", "the file was excluded"),
            Self::OutOfScope => ("near-miss:out-of-scope", "the file was out of scope"),
            Self::Stdin => ("near-miss:stdin", "it searched stdin"),
            Self::NameTooGeneric => ("near-miss:name-too-generic", "name too generic"),
            Self::Failed => ("near-miss:failed", "it failed"),
            Self::NotASearch => ("near-miss:not-a-search", "not a search"),
        }
    }
}

/// Each has the call, ready to quote.
pub enum Credit {
    Earned(String),
    Missed(Miss, String),
    None,
}

/// A target, as searches see it.
pub struct Quarry<'a> {
    target: &'a Target<'a>,
    stem: String,
    /// The names that earn credit: the stem and public names, unless they are too common.
    names: Vec<String>,
    /// The target's directory, if the target is new and the directory isn't.
    home: Option<&'a Path>,
}

impl<'a> Quarry<'a> {
    pub fn new(target: &'a Target<'a>, public_names: &[String]) -> Self {
        let stem = stem(file_name(&target.spelling), target.class()).to_owned();
        let names = public_names.iter().map(|name| name.to_lowercase()).chain([stem.clone()]);
        let home = target.real.parent().filter(|dir| target.is_new() && dir.is_dir());
        Self { target, stem, names: names.filter(|name| is_distinctive(name)).collect(), home }
    }

    /// `gated` is the id of the call being judged.
    pub fn credit(&self, evidence: &Evidence, gated: Option<u64>) -> Credit {
        let wandered = evidence.calls.iter().any(|call| call.changes_directory);
        let mut closest: Option<(Miss, &Observed)> = None;
        for call in evidence.calls.iter().rev() {
            let miss = match self.judge(call, !(call.by_shell && wandered)) {
                None => continue,
                Some(Err(miss)) => miss,
                Some(Ok(())) if call.failed => Miss::Failed,
                Some(Ok(())) if call.batch.is_some() && call.batch == evidence.batch => Miss::SameBatch,
                Some(Ok(())) if has_unique_id(call, evidence, gated) => return Credit::Earned(quote(call)),
                Some(Ok(())) => continue,
            };
            if closest.is_none_or(|(best, _)| miss < best) {
                closest = Some((miss, call));
            }
        }
        closest.map_or(Credit::None, |(miss, call)| Credit::Missed(miss, quote(call)))
    }

    /// `None` if the call has nothing to do with the target.
    fn judge(&self, call: &Observed, listing_counts: bool) -> Option<Result<(), Miss>> {
        let best = call.searches.iter().filter_map(|search| self.judge_search(search, listing_counts)).min();
        best.or_else(|| {
            let read = call.reads.iter().any(|path| *path == self.target.path || *path == self.target.real);
            let text = call.text.to_lowercase();
            let mentioned = stands_in(file_name(&self.target.spelling), &text)
                || (is_distinctive(&self.stem) && stands_in(&self.stem, &text));
            (read || (call.by_shell && !call.failed && mentioned)).then_some(Err(Miss::NotASearch))
        })
    }

    fn judge_search(&self, search: &Search, listing_counts: bool) -> Option<Result<(), Miss>> {
        let among =
            |name: &str, words: &[String]| words.iter().any(|word| stands_in(name, &word.to_lowercase()));
        let lists_home = listing_counts
            && self.home.is_some_and(|home| search.named.iter().any(|dir| is_same_directory(dir, home)));
        if !lists_home && !self.names.iter().any(|name| among(name, &search.terms)) {
            let only_excludes = among(&self.stem, &search.excludes).then_some(Miss::Excluded);
            return among(&self.stem, &search.terms)
                .then_some(Miss::NameTooGeneric)
                .or(only_excludes)
                .map(Err);
        }
        Some(if search.reads_stdin {
            Err(Miss::Stdin)
        } else if !self.is_in_scope(search) {
            let read = search.directories.contains(&self.target.path);
            Err(if read { Miss::NotASearch } else { Miss::OutOfScope })
        } else if self.is_filtered_out(search) {
            Err(Miss::Excluded)
        } else {
            Ok(())
        })
    }

    fn is_in_scope(&self, search: &Search) -> bool {
        let reaches = |levels: usize| search.depth.is_none_or(|depth| levels <= depth);
        let lies_below = |dir: &Path, path: &Path| {
            path.strip_prefix(dir)
                .is_ok_and(|rest| rest != Path::new("") && reaches(rest.components().count()))
        };
        let in_directory = |dir: &Path| {
            lies_below(dir, &self.target.path)
                || paths::real(dir).is_ok_and(|real| lies_below(&real, &self.target.real))
        };
        let in_glob = |glob: &String| {
            let glob = Operand::Glob(glob.clone());
            self.target
                .path
                .ancestors()
                .enumerate()
                .any(|(levels, part)| reaches(levels) && glob.matches(part))
        };
        search.directories.iter().any(|dir| in_directory(dir)) || search.globs.iter().any(in_glob)
    }

    fn is_filtered_out(&self, search: &Search) -> bool {
        let mut exclusions = search.excludes.iter().flat_map(|glob| glob.split('|'));
        search.hidden_filter
            || exclusions.any(|glob| self.is_excluded_by(&glob.to_lowercase()))
            || !(search.includes.is_empty()
                || search.includes.iter().any(|glob| self.fits(&glob.to_lowercase())))
    }

    /// It covers the name, the stem, or any of the directories.
    fn is_excluded_by(&self, exclusion: &str) -> bool {
        let glob = exclusion.trim_start_matches('!').trim_end_matches('/');
        let path = self.target.spelling.as_str();
        let directories = path.match_indices('/').map(|(at, _)| &path[..at]);
        let absolute = slashed(&self.target.path).to_lowercase();
        self.fits(glob)
            || paths::glob_matches(glob, &self.stem)
            || directories.into_iter().any(|directory| ends_like(glob, directory))
            || absolute.strip_prefix(glob).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Tools differ in what a glob with a `/` is anchored to, and in whether `*` crosses one. Any reading will do.
    fn fits(&self, glob: &str) -> bool {
        let path = &self.target.spelling;
        ends_like(glob, path)
            || glob.contains('/')
                && (loosely_matches(glob, &format!("./{path}"))
                    || glob.starts_with('/')
                        && loosely_matches(glob, &slashed(&self.target.path).to_lowercase()))
    }
}

/// The glob matches the path from the start of one of its segments to its end.
fn ends_like(glob: &str, path: &str) -> bool {
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let mut starts = path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
    starts.any(|start| paths::glob_matches(glob, &path[start..]))
}

fn is_same_directory(dir: &Path, real: &Path) -> bool {
    dir == real || paths::real(dir).is_ok_and(|dir| dir == real)
}

/// Two registrations report one call twice; anything else under the same id is not to be trusted.
fn has_unique_id(call: &Observed, evidence: &Evidence, gated: Option<u64>) -> bool {
    let essence = |call: &Observed| (call.fingerprint, call.batch, call.failed);
    call.id.is_none()
        || call.id != gated
            && evidence.calls.iter().all(|other| other.id != call.id || essence(other) == essence(call))
}

fn quote(call: &Observed) -> String {
    text::clean(&call.text, QUOTED_CALL)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(name: &str, class: Class) -> &str {
    let stem = name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name);
    let subject = || {
        let mut suffixes = [".test", ".spec", "_test"].into_iter();
        suffixes.find_map(|suffix| stem.strip_suffix(suffix)).or_else(|| stem.strip_prefix("test_"))
    };
    if class == Class::Test { subject().unwrap_or(stem) } else { stem }
}

fn is_distinctive(name: &str) -> bool {
    name.chars().count() >= MIN_NAME && GENERIC_NAMES.split(' ').all(|generic| generic != name)
}

/// Between non-alphanumerics. The `b` of a pattern's `\b` is no letter.
fn stands_in(name: &str, text: &str) -> bool {
    !name.is_empty()
        && text.match_indices(name).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            (!before.ends_with(char::is_alphanumeric) || before.ends_with("\\b"))
                && !after.starts_with(char::is_alphanumeric)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_named_after_its_subject() {
        let stems = ["cart.spec.ts", "test_cart.py", "cart_test.go", "test_cart_test.py"]
            .map(|name| stem(name, Class::Test));
        assert_eq!(stems, ["cart", "cart", "cart", "test_cart"]);
        assert_eq!(
            ["test_cart.js", "a.d.ts", ".npmrc"].map(|name| stem(name, Class::Code)),
            ["test_cart", "a.d", ".npmrc"]
        );
    }

    #[test]
    fn a_name_stands_between_non_alphanumerics() {
        assert!(
            ["cart", "a_cart_b", "carts|cart", r"\bcart\b", "**/cart.*"]
                .iter()
                .all(|text| stands_in("cart", text))
        );
        assert!(!["carts", "descart", "cart2", "écart"].iter().any(|text| stands_in("cart", text)));
    }
}

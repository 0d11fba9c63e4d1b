//! Existing files that may already do what a new file is for.

use std::cmp::Reverse;

use crate::gather::Target;
use crate::imports::Family;
use crate::index::{File, Index, Topic};
use crate::scan::Summary;
use crate::words::{self, listed};
use crate::{LookAlike, path};

/// Names that many files define, or are called, because a tool or a framework asks for them.
const CONVENTIONAL: &str = "main index mod lib init __init__ __all__ __main__ run setup teardown handler handle \
    default page layout route loader action metadata props options args error result logger log app router new \
    get post put patch delete usage program test tests conftest readme types config meta migration upgrade \
    downgrade";
/// Words that don't make two file names differ.
const FILLERS: &str = "util utils helper helpers common new old v1 v2 v3 copy impl lib my 2";

pub fn of(index: &Index, target: &Target) -> Vec<LookAlike> {
    let mut found = same_definitions(index, target);
    let named_alike =
        like_names(index, target.path).filter(|path| found.iter().all(|known| known.path != *path));
    found.extend(named_alike.map(|path| LookAlike { path, defines: Vec::new() }).collect::<Vec<_>>());
    found.sort_by_cached_key(|file| {
        (Reverse(file.defines.len()), path::distance(path::parent(target.path), path::parent(&file.path)))
    });
    found
}

fn same_definitions(index: &Index, target: &Target) -> Vec<LookAlike> {
    let is_telling = |name: &&str| name.len() > 2 && !listed(CONVENTIONAL, &name.to_lowercase());
    let names: Vec<&str> = target.summary.defined_names().filter(is_telling).collect();
    let look_alike = |(path, other): (String, Summary)| {
        let defines: Vec<String> =
            other.defined_names().filter(|name| names.contains(name)).map(str::to_owned).collect();
        (!defines.is_empty()).then_some(LookAlike { path, defines })
    };
    index
        .summaries(index.candidates(Topic::Defines, &names), Some(target.summary.family))
        .filter_map(look_alike)
        .collect()
}

/// The words of a file's name that matter, in the singular and in order.
fn essence(file: &str) -> Vec<String> {
    let mut words = words::split(path::stem(file));
    if words.iter().any(|word| !listed(FILLERS, word)) {
        words.retain(|word| !listed(FILLERS, word));
    }
    for word in &mut words {
        word.truncate(
            word.strip_suffix('s').filter(|singular| singular.len() > 2).map_or(word.len(), str::len),
        );
    }
    words.sort_unstable();
    words
}

fn like_names<'i>(index: &'i Index, target: &'i str) -> impl Iterator<Item = String> {
    let (wanted, family) = (essence(target), Family::by_name(target));
    let is_telling = !listed(CONVENTIONAL, &path::stem(target).to_lowercase());
    let longest =
        wanted.iter().max_by_key(|word| word.len()).filter(|_| is_telling).cloned().unwrap_or_default();
    let is_same_kind = move |file: &File| match family {
        Family::Document if Family::is_prose(path::extension(target)) => {
            file.family() == family && Family::is_prose(path::extension(file.name()))
        }
        Family::Document | Family::Other => path::extension(file.name()) == path::extension(target),
        _ => file.family() == family,
    };
    // Cheap, so that few names have to be split into words.
    let has_longest_word = move |file: &File| {
        !longest.is_empty()
            && file
                .name()
                .as_bytes()
                .windows(longest.len())
                .any(|part| part.eq_ignore_ascii_case(longest.as_bytes()))
    };
    let alike = index
        .files()
        .filter(is_same_kind)
        .filter(has_longest_word)
        .filter(move |file| essence(file.name()) == wanted);
    alike.map(File::path).filter(move |path| path != target)
}

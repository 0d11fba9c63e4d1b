//! Project-relative paths as text: `/` between the parts, and the root is empty.

pub fn file_name(path: &str) -> &str {
    path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(path, |slash| &path[slash + 1..])
}

/// Without the dot; empty for `Makefile` and `.profile`.
pub fn extension(path: &str) -> &str {
    let name = file_name(path);
    name.bytes().rposition(|byte| byte == b'.').filter(|&dot| dot > 0).map_or("", |dot| &name[dot + 1..])
}

pub fn without_extension(path: &str) -> &str {
    match extension(path).len() {
        0 => path,
        length => &path[..path.len() - length - 1],
    }
}

pub fn stem(path: &str) -> &str {
    without_extension(file_name(path))
}

pub fn parent(path: &str) -> &str {
    &path[..path.len().saturating_sub(file_name(path).len() + 1)]
}

/// `dir`, its parent, and so on to the root.
pub fn ancestors(dir: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

pub fn child(dir: &str, name: &str) -> String {
    if dir.is_empty() { name.to_owned() } else { [dir, "/", name].concat() }
}

/// Folds `.` and `..`; `None` if that leaves the project.
pub fn join(dir: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(dir.len() + relative.len() + 8);
    path.push_str(dir);
    for part in relative.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}

/// What follows `dir` in `path`, if that is `dir` or lies below it.
pub fn below<'a>(dir: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(dir)?;
    if dir.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The directory in which the relative `tail` names `path`.
pub fn above<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    let dir = path.strip_suffix(tail)?;
    if dir.is_empty() { Some(dir) } else { dir.strip_suffix('/') }
}

/// The steps up from directory `from`, and then down, that lead to directory `to`.
pub fn distance(from: &str, to: &str) -> (usize, usize) {
    let parts = |path| str::split_terminator(path, '/');
    let shared = parts(from).zip(parts(to)).take_while(|(a, b)| a == b).count();
    (parts(from).count() - shared, parts(to).count() - shared)
}

const TEST_DIRS: [&str; 5] = ["test", "tests", "__tests__", "spec", "testing"];
const TEST_SUFFIXES: [&str; 10] =
    [".test", ".spec", "_test", "_tests", "_spec", "_unittest", "-test", ".Tests", "Tests", "Test"];

/// The stem of the module that a test file is named after.
pub fn tested_stem(path: &str) -> Option<&str> {
    let stem = stem(path);
    stem.strip_prefix("test_").or_else(|| TEST_SUFFIXES.iter().find_map(|suffix| stem.strip_suffix(suffix)))
}

pub fn is_test(path: &str) -> bool {
    tested_stem(path).is_some()
        || stem(path) == "tests"
        || parent(path).split('/').any(|dir| TEST_DIRS.contains(&dir) || dir.ends_with(".Tests"))
}

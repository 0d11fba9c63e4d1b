//! The rule tables in `tables/`, whose format `tables/README.md` gives.
//!
//! They stay text and are indexed while compiling, so a process pays only for the section that it reads.

mod pattern;
#[cfg(test)]
mod tests;

const TEXT: &str = concat!(
    include_str!("../../tables/basics.txt"),
    include_str!("../../tables/wrappers.txt"),
    include_str!("../../tables/files.txt"),
    include_str!("../../tables/version-control.txt"),
    include_str!("../../tables/databases.txt"),
    include_str!("../../tables/migrations.txt"),
    include_str!("../../tables/packages.txt"),
    include_str!("../../tables/containers.txt"),
    include_str!("../../tables/cloud.txt"),
    include_str!("../../tables/other.txt"),
);
static TABLES: &str = TEXT;

const SLOTS: usize = 4096;
/// A hash table of where each program's name stands in the text; 0 is a free slot.
static INDEX: [u32; SLOTS] = index(TEXT.as_bytes());

const fn slot(text: &[u8], mut at: usize) -> usize {
    let mut hash = 0usize;
    while at < text.len() && text[at] != b' ' {
        hash = hash.wrapping_mul(131).wrapping_add(text[at] as usize);
        at += 1;
    }
    hash % SLOTS
}

const fn index(text: &[u8]) -> [u32; SLOTS] {
    let mut slots = [0; SLOTS];
    let (mut at, mut in_header) = (1, false);
    while at < text.len() {
        match text[at - 1] {
            b'\n' => in_header = text[at] == b'[',
            b' ' if in_header && text[at] != b']' => {
                let mut free = slot(text, at);
                while slots[free] != 0 {
                    free = (free + 1) % SLOTS;
                }
                slots[free] = at as u32;
            }
            _ => {}
        }
        at += 1;
    }
    slots
}

/// The lines for one program.
#[derive(Clone, Copy)]
pub struct Section(&'static str);

impl Section {
    pub fn of(program: &str) -> Option<Self> {
        let first = slot(program.as_bytes(), 0);
        let offsets = (first..).map(|slot| INDEX[slot % SLOTS] as usize).take_while(|&offset| offset != 0);
        let mut rests = offsets.filter_map(|offset| TABLES[offset..].strip_prefix(program));
        let rest = rests.find(|rest| rest.starts_with(' ') && !program.contains(' '))?;
        let mut line_ends = memchr::memchr_iter(b'\n', rest.as_bytes());
        let end = line_ends.find(|&at| matches!(rest.as_bytes().get(at + 1), None | Some(b'\n')))?;
        Some(Self(&rest[..end]))
    }

    /// The work of trying its rules on so many arguments.
    pub fn cost(self, arguments: usize) -> usize {
        self.0.len() * (4 + arguments) / 8
    }

    /// What follows `key` on the line that starts with it.
    pub fn setting(self, key: &str) -> Option<&'static str> {
        self.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).map(str::trim)
    }

    /// Each rule's pattern and action.
    fn rules(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.lines().filter_map(|line| line.split_once("=> "))
    }

    /// The lines between the names and the examples.
    fn lines(self) -> impl Iterator<Item = &'static str> {
        let lines = self.0.lines().skip(1).filter(|line| !line.starts_with(['[', '#']));
        lines.take_while(|line| !line.starts_with(' '))
    }
}

//! A target's change, worked out in memory.

use gateguard_event::{Replacement, apply};
use gateguard_facts::{Profile, profile};
use gateguard_host::files;

use crate::target::{Op, Target};

const MAX_SIDE: usize = 64 << 10;
const MAX_FILE: u64 = 1 << 20;
/// Each entry of a trivial edit costs a parse.
const MAX_TRIVIAL_ENTRIES: usize = 32;

#[derive(Default)]
pub struct Change {
    /// The file's text afterwards, if that is known.
    pub after: Option<String>,
    pub profile: Option<Profile>,
}

impl Change {
    pub fn of(target: &Target) -> Self {
        let before = || files::read_text(&target.path, MAX_FILE).ok();
        match &target.op {
            Op::Edit(edits) => {
                before().and_then(|text| Self::by_edits(target, &text, edits)).unwrap_or_default()
            }
            Op::Write(content) => {
                let before = if target.is_new() { Some(String::new()) } else { before() };
                // What a Write leaves as it was is still written, so it handles data if any of it does.
                let whole = (content.len() <= MAX_SIDE).then(|| profile(&target.path, "", content)).flatten();
                let changed = before.filter(|text| !text.is_empty() && whole.is_some());
                let names = changed
                    .and_then(|before| profile(&target.path, &before, content))
                    .map(|p| p.public_names);
                let profile = whole.map(|whole| Profile {
                    trivial: false,
                    public_names: names.unwrap_or_else(|| whole.public_names.clone()),
                    ..whole
                });
                Self { after: Some((*content).to_owned()), profile }
            }
            Op::Create | Op::Alter | Op::Delete => Self::default(),
        }
    }

    fn by_edits(target: &Target, before: &str, edits: &[&Replacement]) -> Option<Self> {
        let edits: Vec<_> = edits.iter().copied().cloned().collect();
        let after = apply(before, &edits)?;
        let is_small = edits.iter().all(|edit| edit.old.len().max(edit.new.len()) <= MAX_SIDE);
        let mut profile = is_small.then(|| profile(&target.path, before, &after)).flatten();
        if edits.len() > 1 {
            profile.take_if(|whole| whole.trivial && !each_is_trivial(target, before, &edits));
        }
        Some(Self { after: Some(after), profile })
    }

    pub fn public_names(&self) -> &[String] {
        self.profile.as_ref().map_or(&[], |profile| &profile.public_names)
    }
}

fn each_is_trivial(target: &Target, before: &str, edits: &[Replacement]) -> bool {
    let step = |text: String, edit| {
        let next = apply(&text, std::slice::from_ref(edit))?;
        profile(&target.path, &text, &next)?.trivial.then_some(next)
    };
    edits.len() <= MAX_TRIVIAL_ENTRIES && edits.iter().try_fold(before.to_owned(), step).is_some()
}

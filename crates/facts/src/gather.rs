//! Answers a request.

use crate::{Facts, Request};

pub fn gather(request: &Request) -> Facts {
    let language = crate::language::Language::of(&request.target.to_string_lossy(), "");
    Facts { language: language.map(|language| language.name()), ..Facts::default() }
}

//! The words that an identifier or a file name is made of.

/// Lower case: `parseJSONFile` and `parse-json_file` both give `parse`, `json`, `file`.
pub fn split(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()) {
        let letters: Vec<char> = part.chars().collect();
        let mut word = String::new();
        for (at, letter) in letters.iter().enumerate() {
            let before_lower = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            if at > 0 && letter.is_uppercase() && (!letters[at - 1].is_uppercase() || before_lower) {
                words.push(std::mem::take(&mut word));
            }
            word.extend(letter.to_lowercase());
        }
        words.push(word);
    }
    words
}

/// Whether `word` is an entry of a list that has spaces between its entries.
///
/// Long tables are kept as such lists, because an array of strings costs a relocation for each at start-up.
pub fn listed(list: &str, word: &str) -> bool {
    let is_edge =
        |at: Option<usize>| at.and_then(|at| list.as_bytes().get(at)).is_none_or(u8::is_ascii_whitespace);
    !word.is_empty()
        && !word.contains(char::is_whitespace)
        && memchr::memmem::find_iter(list.as_bytes(), word)
            .any(|at| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len())))
}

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

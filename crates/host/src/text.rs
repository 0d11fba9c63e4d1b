//! Text on its way in from files and out to people and models.

use std::borrow::Cow;

/// UTF-8, or what a byte-order mark says; the mark is dropped and bad bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Someone else's text as one harmless line of at most `limit` characters.
pub fn clean(text: &str, limit: usize) -> String {
    let spaced = text.trim().chars().map(|c| if c.is_whitespace() { ' ' } else { c });
    let mut visible = spaced.filter(|&c| !is_hidden(c));
    let mut line: String = visible.by_ref().take(limit).collect();
    if visible.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// Control, zero-width, direction-changing and tag characters, which hide text from a person but not from a model.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// One word of a POSIX shell command line.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("''"))
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b and 3 more".
pub fn list(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// "12 B", "3.4 MiB".
pub fn size(bytes: u64) -> String {
    let units = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];
    match units.into_iter().find(|(_, shift)| bytes >> shift > 0) {
        Some((unit, shift)) => {
            format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64).replace(".0 ", " ")
        }
        None => format!("{bytes} B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaned_text_is_one_visible_line() {
        assert_eq!(clean("a\n\x1b[31mb\u{202e}c", 20), "a [31mbc");
        assert_eq!(clean("abcdef", 4), "abc…");
        assert_eq!(clean("abcd", 4), "abcd");
    }

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        assert_eq!(decode(b"\xef\xbb\xbfa"), "a");
        assert_eq!(decode(b"\xff\xfea\0"), "a");
    }

    #[test]
    fn amounts_read_naturally() {
        assert_eq!((size(12), size(1 << 30), size(1536)), ("12 B".into(), "1 GiB".into(), "1.5 KiB".into()));
        assert_eq!(list(["a", "b", "c"], 2), "a, b and 1 more");
    }
}

//! The backslash escapes of C, as `$'…'`, `printf`, `echo -e` and most languages' strings read them.

use std::iter::Peekable;
use std::str::Chars;

pub fn unescape(text: &str) -> String {
    let mut characters = text.chars().peekable();
    let mut plain = String::with_capacity(text.len());
    while let Some(character) = characters.next() {
        match characters.peek() {
            Some('0'..='7') if character == '\\' => plain.extend(code_point(&mut characters, 8, 3)),
            Some(&letter) if character == '\\' => {
                characters.next();
                match letter {
                    'n' => plain.push('\n'),
                    't' => plain.push('\t'),
                    'r' => plain.push('\r'),
                    'x' => plain.extend(code_point(&mut characters, 16, 2)),
                    'u' => plain.extend(code_point(&mut characters, 16, 4)),
                    'U' => plain.extend(code_point(&mut characters, 16, 8)),
                    '\\' | '\'' | '"' | '`' => plain.push(letter),
                    _ => plain.extend(['\\', letter]),
                }
            }
            _ => plain.push(character),
        }
    }
    plain
}

fn code_point(characters: &mut Peekable<Chars>, radix: u32, most: usize) -> Option<char> {
    let digits = std::iter::from_fn(|| characters.next_if(|digit| digit.is_digit(radix))?.to_digit(radix));
    char::from_u32(digits.take(most).reduce(|number, digit| number * radix + digit)?)
}

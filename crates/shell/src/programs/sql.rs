//! Which SQL statements destroy data. It reads tokens, not a grammar, so that every dialect is covered.

/// What `DROP` can take without any loss.
const DROPPED_FOR_FREE: [&str; 2] = ["TEMPORARY", "PREPARE"];

/// What the first destructive statement does.
pub fn destruction(text: &str) -> Option<&'static str> {
    let text = &text.to_ascii_uppercase();
    // Dialects disagree on whether a backslash escapes a quote, and either reading may show a statement.
    [false, true]
        .into_iter()
        .filter(|&escapes| !escapes || text.contains("\\'"))
        .find_map(|escapes| tokens(text, escapes).split(|token| *token == ";").find_map(statement))
}

fn statement(words: &[&str]) -> Option<&'static str> {
    let has = |word| words.contains(&word);
    match words[..] {
        ["EXPLAIN", ..] if !has("ANALYZE") => return None,
        ["CREATE", "OR", "REPLACE", "TABLE" | "DATABASE" | "SCHEMA", ..] => {
            return Some("replaces a table or database");
        }
        ["CREATE" | "GRANT" | "REVOKE" | "SHOW" | "COMMENT" | "HELP", ..] => return None,
        ["ALTER", ..] => return alteration(words),
        ["REMOVE", "NAMESPACE" | "DATABASE" | "TABLE", ..] => return Some("drops database objects"),
        ["MATCH", ..] if has("DELETE") && !has("WHERE") && !has("{") => {
            return Some("deletes every node that matches");
        }
        _ => {}
    }
    // Only the last `WHERE` that narrows is looked for, so the time stays linear.
    let last_filter = (0..words.len()).rfind(|&at| words[at] == "WHERE" && !is_always_true(&words[at + 1..]));
    words.iter().enumerate().find_map(|(at, word)| {
        let starts = at == 0
            || matches!(
                words[at - 1],
                "(" | ")" | "BEGIN" | "THEN" | "LOOP" | "ELSE" | "ANALYZE" | "EXECUTE" | "IMMEDIATE" | "'"
            );
        // T-SQL needs no semicolon between statements.
        let starts =
            starts || matches!(words[at..], ["DROP" | "TRUNCATE", "TABLE" | "DATABASE" | "SCHEMA", ..]);
        let next =
            words.get(at + 1).copied().filter(|next| starts && !matches!(*next, "(" | "," | ")" | "="))?;
        let unfiltered = last_filter.is_none_or(|filter| filter < at);
        match *word {
            "DROP" if !DROPPED_FOR_FREE.contains(&next) => Some("drops database objects"),
            "TRUNCATE" => Some("empties tables"),
            "DELETE" if unfiltered => Some("deletes every row of a table"),
            "UPDATE" if unfiltered && at == 0 && has("SET") && !has("JOIN") => {
                Some("overwrites every row of a table")
            }
            _ => None,
        }
    })
}

fn alteration(words: &[&str]) -> Option<&'static str> {
    const KEEPS_DATA: [&str; 11] = [
        "CONSTRAINT",
        "DEFAULT",
        "NOT",
        "INDEX",
        "KEY",
        "FOREIGN",
        "PRIMARY",
        "CHECK",
        "IDENTITY",
        "EXPRESSION",
        "USER",
    ];
    let loses = |pair: &[&str]| {
        (pair[0] == "DROP" && !KEEPS_DATA.contains(&pair[1])) || pair == ["TRUNCATE", "PARTITION"]
    };
    (words.get(1) == Some(&"TABLE") && words.windows(2).any(loses)).then_some("drops a column or a partition")
}

fn is_always_true(condition: &[&str]) -> bool {
    let (test, rest) = match condition {
        [left, "=", right, rest @ ..] => (left == right && *left != "'", rest),
        [only, rest @ ..] => (matches!(*only, "TRUE" | "1"), rest),
        [] => return false,
    };
    test && matches!(rest, [] | ["RETURNING" | ")" | "OR", ..])
}

/// The words and single marks of upper-case text. Comments vanish, a string is `'`, and a quoted name is `"`.
fn tokens(mut text: &str, escapes: bool) -> Vec<&str> {
    let mut tokens: Vec<&str> = Vec::new();
    let mut code_tags = Vec::new();
    let quotes_with_dollars = !text.contains("DELIMITER $");
    while let Some(first) = text.chars().next() {
        let after = |end: &str| text[2..].split_once(end).map_or("", |(_, rest)| rest);
        let rest = &text[first.len_utf8()..];
        let at_start = tokens.last().is_none_or(|last| *last == ";");
        text = match first {
            '-' if rest.starts_with('-') => after("\n"),
            // MySQL runs what is in `/*!…*/`.
            '/' if rest.starts_with("*!") => rest[2..].trim_start_matches(|c: char| c.is_ascii_digit()),
            '/' if rest.starts_with('*') => after("*/"),
            // A client's own command, or MySQL's comment, ends with its line.
            '\\' | '.' | '#' if at_start || (first == '#' && rest.starts_with(' ')) => {
                rest.split_once('\n').map_or("", |(_, rest)| rest)
            }
            // PostgreSQL's `$tag$…$tag$` is a string, but the one after `DO` or `EXECUTE` is code.
            '$' if let Some(tag) = dollar_tag(text).filter(|_| quotes_with_dollars) => {
                let body = &text[tag.len()..];
                if code_tags.pop_if(|open| *open == tag).is_some() {
                    body
                } else if tokens.iter().rev().take(3).any(|token| *token == "DO")
                    || tokens.last() == Some(&"EXECUTE")
                {
                    code_tags.push(tag);
                    tokens.push(";");
                    body
                } else {
                    tokens.push("'");
                    body.split_once(tag).map_or("", |(_, rest)| rest)
                }
            }
            '\'' if tokens.last().is_some_and(|last| matches!(*last, "EXECUTE" | "IMMEDIATE")) => rest,
            '\'' | '"' | '`' => {
                tokens.push(if first == '\'' { "'" } else { "\"" });
                after_quoted(rest, first, escapes)
            }
            _ if is_word(first) => {
                let (word, rest) = text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()));
                tokens.push(if word == "GO" { ";" } else { word });
                rest
            }
            _ => {
                tokens.extend((!first.is_whitespace()).then(|| &text[..first.len_utf8()]));
                rest
            }
        };
    }
    tokens
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn dollar_tag(text: &str) -> Option<&str> {
    let end = 1 + text[1..].find(|character| !is_word(character))?;
    text[end..].starts_with('$').then(|| &text[..=end])
}

fn after_quoted(text: &str, quote: char, escapes: bool) -> &str {
    let mut characters = text.chars();
    while let Some(character) = characters.next().filter(|&character| character != quote) {
        if escapes && character == '\\' {
            characters.next();
        }
    }
    characters.as_str()
}

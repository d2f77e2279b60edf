//! Writing users' words and numbers into text, so that they stay text.

use itertools::Itertools;

/// A user's text, with whatever a terminal would obey spelled out.
pub fn inert(text: &str) -> String {
    text.chars()
        .map(|letter| {
            if letter.is_control() {
                letter.escape_default().to_string()
            } else {
                letter.to_string()
            }
        })
        .collect()
}

/// 1234567 as "1,234,567".
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// Words that stay words: no markup, no mention, no link and no end of a table's cell.
pub fn markdown(words: &str) -> String {
    let escape = |letter: char| match letter {
        '@' | ':' => format!("{letter}&#8203;"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '!' | '$' => {
            format!("\\{letter}")
        }
        _ => letter.to_string(),
    };
    // A colon before a space starts neither a link nor an emoji.
    inert(words)
        .chars()
        .map(escape)
        .join("")
        .replace(":&#8203; ", ": ")
        .replace("www.", "www&#8203;.")
}

//! Writing users' words and numbers into text, so that they stay text.

use itertools::Itertools;

/// A user's text, with each character spelled out that a terminal would obey or XML would refuse.
pub fn inert(text: &str) -> String {
    let mut inert = String::new();
    for letter in text.chars() {
        if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') {
            inert.extend(letter.escape_default());
        } else {
            inert.push(letter);
        }
    }
    // GitHub Actions obeys `##[` anywhere in a line of its log.
    inert.replace("##[", "## [")
}

/// A number with its thousands apart: 1234567 is "1,234,567".
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A user's text for Markdown, in which it can form no markup, no mention, no link and no end of a table's cell.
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

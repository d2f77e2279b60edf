//! Servers whose names are no CEL identifiers, such as `node-1`, `10.0.0.1` or `in`.
//!
//! An expression may still use such a name as a variable. Before CEL parses it, the name is replaced by
//! an alias.

use super::seen::Field;

/// The variable that lists every server.
pub const SERVERS: &str = "servers";

/// The variable that lists the calls that the outside service has carried out.
pub const CALLS: &str = "calls";

/// The variables of a step: the server before and after it, its input, and the messages that it sent.
pub const OF_STEP: [&str; 4] = ["before", "after", "step", "sent"];

const RESERVED: [&str; 21] = [
    "true",
    "false",
    "null",
    "in",
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "package",
    "namespace",
    "return",
    "var",
    "void",
    "while",
];

/// The variable that stands for the server at `place`, whose name is `name`.
pub fn variable(place: usize, name: &str) -> String {
    let is_identifier = name
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !name.starts_with(|letter: char| letter.is_ascii_digit())
        && !RESERVED.contains(&name)
        && name != SERVERS
        && name != CALLS;
    if is_identifier {
        name.to_owned()
    } else {
        format!("_server_{place:0>9}")
    }
}

/// The `source` with each of the `servers` written as its [`variable`], except inside strings.
pub fn with_variables(source: &str, servers: &[String]) -> String {
    let mut written = String::new();
    let mut rest = source;
    let mut quote = None;
    while let Some(letter) = rest.chars().next() {
        let starts_word =
            quote.is_none() && !written.ends_with(|last| is_in_word(last) || last == '.');
        let named = servers
            .iter()
            .enumerate()
            .filter(|(_, name)| starts_word && begins_with(rest, name));
        if let Some((place, name)) = named.max_by_key(|(_, name)| name.len()) {
            written += &variable(place, name);
            rest = &rest[name.len()..];
            continue;
        }
        match quote {
            None if letter == '\'' || letter == '"' => quote = Some(letter),
            Some(opening) if letter == opening => quote = None,
            _ => {}
        }
        written.push(letter);
        rest = &rest[letter.len_utf8()..];
    }
    written
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A name that is also a number, a keyword or another variable stands for its server only before a field.
fn begins_with(text: &str, name: &str) -> bool {
    let Some(after) = text.strip_prefix(name) else {
        return false;
    };
    let field = after
        .strip_prefix('.')
        .and_then(|rest| rest.split(|letter| !is_in_word(letter)).next());
    let has_field = field.is_some_and(|field| field.parse::<Field>().is_ok());
    let has_other_meaning =
        name.parse::<i64>().is_ok() || RESERVED.contains(&name) || [SERVERS, CALLS].contains(&name);
    has_field || !has_other_meaning && !after.starts_with(is_in_word)
}

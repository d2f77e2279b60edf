//! Where in a TOML document the caret is. The text before it is enough, and need not be valid.

use std::mem::take;

use toml_parser::lexer::TokenKind;

#[derive(Debug, PartialEq)]
pub struct Caret<'t> {
    pub place: Place,
    /// The table in which a key is being written, or the key whose value is.
    pub path: Vec<&'t str>,
    /// The word or string that ends at the caret, with its quotes.
    pub typed: &'t str,
    pub in_list: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Between the brackets of a table's header.
    Header,
    Key,
    Value,
    /// In a comment, or after a header.
    Elsewhere,
}

impl<'t> Caret<'t> {
    pub fn after(text: &'t str) -> Self {
        use TokenKind::*;
        let mut place = Place::Key;
        let mut header = Vec::new();
        // Each list and inline table that is open, with its key and its opening token.
        let mut open: Vec<(Vec<&str>, TokenKind)> = Vec::new();
        let mut key = Vec::new();
        let mut typed = "";
        let mut last = Newline;
        for token in toml_parser::Source::new(text)
            .lex()
            .filter(|token| token.kind() != Eof)
        {
            let in_table = open
                .last()
                .is_some_and(|(_, kind)| *kind == LeftCurlyBracket);
            last = token.kind();
            typed = "";
            match (last, place) {
                (Atom | BasicString | LiteralString, _) => {
                    typed = &text[token.span().start()..token.span().end()];
                    key.extend((place != Place::Value).then(|| typed.trim_matches(['"', '\''])));
                }
                (Equals, _) => place = Place::Value,
                (LeftSquareBracket, Place::Key) => place = Place::Header,
                (RightSquareBracket, Place::Header) => {
                    header = take(&mut key);
                    place = Place::Elsewhere;
                }
                (LeftSquareBracket, Place::Value) => open.push((take(&mut key), last)),
                (LeftCurlyBracket, _) => {
                    open.push((take(&mut key), last));
                    place = Place::Key;
                }
                (RightSquareBracket | RightCurlyBracket, Place::Key | Place::Value) => {
                    key = open.pop().map(|(key, _)| key).unwrap_or_default();
                    place = Place::Value;
                }
                (Comma, _) if in_table => (key, place) = (Vec::new(), Place::Key),
                (Newline, _) if open.is_empty() => (key, place) = (Vec::new(), Place::Key),
                _ => {}
            }
        }
        if place != Place::Value && !typed.is_empty() {
            key.pop();
        }
        let in_list = open
            .last()
            .is_some_and(|(_, kind)| *kind == LeftSquareBracket);
        let outer = header.into_iter().filter(|_| place != Place::Header);
        Self {
            place: if last == Comment {
                Place::Elsewhere
            } else {
                place
            },
            path: outer
                .chain(open.into_iter().flat_map(|(key, _)| key))
                .chain(key)
                .collect(),
            typed,
            in_list,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_is_found_in_every_way_of_writing_a_key() {
        for (text, place, path, typed) in [
            ("", Place::Key, "", ""),
            ("[bounds]\nterms = 2\nent", Place::Key, "bounds", "ent"),
            ("[bounds]\n[failures.for", Place::Header, "failures", "for"),
            ("title = \"é [x] = {\"\r\nbounds.", Place::Key, "bounds", ""),
            ("bounds = { terms = 2, e", Place::Key, "bounds", "e"),
            (
                "[protocol]\nfaults = [\n  \"a\", # b\n  \"vo",
                Place::Value,
                "protocol.faults",
                "\"vo",
            ),
            (
                "[cluster]\nchanges = [{ add = \"C\" }, { re",
                Place::Key,
                "cluster.changes",
                "re",
            ),
            (
                "[[cluster.changes]]\nadd = ",
                Place::Value,
                "cluster.changes.add",
                "",
            ),
            (
                "[cluster]\nvoters = [\"A\"]\n# se",
                Place::Elsewhere,
                "cluster",
                "",
            ),
        ] {
            let caret = Caret::after(text);
            assert_eq!(
                (caret.place, &*caret.path.join("."), caret.typed),
                (place, path, typed),
                "{text}"
            );
        }
    }
}

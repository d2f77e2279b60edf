//! The explorer's page as one HTML file, for the server and for offline traces alike.
//!
//! The modules go in an import map as `data:` addresses, so there is no bundler and nothing to fetch.
//!
//! ```
//! let html = raftcheck_page::shell(&serde_json::json!({ "open": { "file": "</script>" } }), 1);
//! assert!(html.contains(r#"{"open":{"file":"\u003c/script>"}}"#));
//! ```

use base64::prelude::{BASE64_STANDARD, Engine};
use include_dir::{Dir, File, include_dir};
use maud::{DOCTYPE, Html, html};
use serde_json::{Map, Value, json};

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/modules");

/// The style that every screen shares, and the index of a check's results too.
pub const STYLE: &str = include_str!("../styles/base.css");

const SCREEN_STYLES: &str = concat!(
    include_str!("../styles/home.css"),
    include_str!("../styles/editor.css"),
    include_str!("../styles/trace.css"),
    include_str!("../styles/cluster.css"),
);

/// The style of a sequence diagram, which goes inside the SVG.
pub const DIAGRAM_STYLE: &str = include_str!("../styles/diagram.css");

const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'";

fn files_in<'d>(folder: &'d Dir<'d>) -> Vec<&'d File<'d>> {
    folder
        .files()
        .chain(folder.dirs().flat_map(files_in))
        .collect()
}

/// The whole page. `boot` tells it what to show first, and `format` is the version of that data.
pub fn shell(boot: &Value, format: u32) -> String {
    let modules = files_in(&MODULES).into_iter().map(|file| {
        let name = format!("raftcheck/{}", file.path().display()).replace('\\', "/");
        (
            name,
            format!(
                "data:text/javascript;base64,{}",
                BASE64_STANDARD.encode(file.contents())
            )
            .into(),
        )
    });
    // With no `<`, no text inside can end the element.
    let data =
        |value: &Value| Html::from_already_escaped(value.to_string().replace('<', "\\u003c"));
    let page = html! {
        (DOCTYPE)
        html lang="en" data-format=(format) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "raftcheck" }
                link rel="icon" href="data:,";
                style { (Html::from_already_escaped_const(STYLE)) (Html::from_already_escaped_const(SCREEN_STYLES)) }
                script type="importmap" { (data(&json!({ "imports": modules.collect::<Map<String, Value>>() }))) }
                script #boot type="application/json" { (data(boot)) }
                script type="module" { (Html::from_already_escaped_const("import 'raftcheck/main.js';")) }
            }
            body { noscript { "This page needs JavaScript." } }
        }
    };
    page.into_string()
}

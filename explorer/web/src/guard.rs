//! Keeping other sites out. A page on the web can reach a port on this machine, by its address or by
//! pointing a name of its own at it.

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};

const MAX_REQUEST: usize = 8 << 20;

pub fn guarded(routes: Router) -> Router {
    routes
        .layer(DefaultBodyLimit::max(MAX_REQUEST))
        .layer(middleware::from_fn(only_this_machine))
}

fn is_own_page(headers: &HeaderMap) -> bool {
    let read = |name| {
        headers
            .get(name)
            .map(|value: &HeaderValue| value.to_str().unwrap_or("?").to_ascii_lowercase())
    };
    let host = read(header::HOST).unwrap_or_default();
    let origin = read(header::ORIGIN);
    // Any port, so that it works through a tunnel.
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(&*host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
        && origin.is_none_or(|origin| origin == format!("http://{host}"))
}

async fn only_this_machine(request: Request, next: Next) -> Response {
    if !is_own_page(request.headers()) {
        return (
            StatusCode::FORBIDDEN,
            "The explorer answers only its own page, at localhost.",
        )
            .into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

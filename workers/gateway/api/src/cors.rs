//! Which other sites' pages may read the API's answers. None, unless an admin lists them, and never
//! with the browser's cookies.

use std::cell::RefCell;

use async_graphql::Result;
use mnemose_domain::system::CORS_ORIGINS_KEY;

use crate::{Request, Response, auth, call::Call, error::Code};

thread_local! {
    static LAST_READ: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub(crate) enum Origin<'a> {
    /// Our own pages, or not a browser.
    Own,
    Listed(&'a str),
    Unlisted,
}

impl<'a> Origin<'a> {
    pub async fn of(call: &Call, request: &'a Request) -> Self {
        if foreign_origin(request).is_some() {
            let listed =
                read(call).await.inspect_err(|error| call.log_error("cors.unreadable", &error.message));
            LAST_READ.set(listed.unwrap_or_default());
        }
        Self::as_last_read(request)
    }

    /// For a request that is over its rate, which must not cost a read.
    pub fn as_last_read(request: &'a Request) -> Self {
        match foreign_origin(request) {
            None => Self::Own,
            Some(origin) if LAST_READ.with_borrow(|all| all.iter().any(|listed| listed == origin)) => {
                Self::Listed(origin)
            }
            Some(_) => Self::Unlisted,
        }
    }

    /// The answer to `OPTIONS`.
    pub fn preflight(&self) -> Result<Response> {
        let response = Response::empty(204).with_header("allow", "GET, POST");
        match self {
            Self::Own => Ok(response),
            Self::Listed(_) => Ok(response
                .with_header("access-control-allow-methods", "GET, POST")
                .with_header(
                    "access-control-allow-headers",
                    format!("authorization, content-type, mnemose-client, {}", auth::TENANT_HEADER),
                )
                .with_header("access-control-max-age", "600")),
            Self::Unlisted => Err(Code::Forbidden
                .error("this origin is not allowed; an admin can list it with `setCorsOrigins`")),
        }
    }

    pub fn mark(&self, response: Response) -> Response {
        let response = response.with_header("vary", "origin");
        match *self {
            Self::Listed(origin) => response
                .with_header("access-control-allow-origin", origin)
                .with_header("access-control-expose-headers", "retry-after, x-request-id"),
            Self::Own | Self::Unlisted => response,
        }
    }
}

fn foreign_origin(request: &Request) -> Option<&str> {
    request.header("origin").filter(|&origin| origin != request.own_origin())
}

async fn read(call: &Call) -> Result<Vec<String>> {
    let stored = call.services.config.get(CORS_ORIGINS_KEY).await?;
    Ok(serde_json::from_str(stored.as_deref().unwrap_or("[]"))?)
}

//! What the gateway passes on to the agent, within the same rates as its own endpoints.
//!
//! The agent authenticates the request and says whose it was, so forwarding costs no query.

use mnemose_store::{Level, Services};
use serde_json::json;

use crate::{
    Request, Response,
    rate::{self, Throttled, Ticket},
};

/// After a 401, MCP clients look for OAuth's documents, and must get the agent's 404 and not the console.
pub fn is_for_agent(path: &str) -> bool {
    path == "/mcp" || path.starts_with("/.well-known/oauth-") || path.starts_with("/webhooks/")
}

/// Leave to pass one request on.
pub struct Passage(Ticket);

impl Passage {
    /// Only the request's headers are looked at.
    pub fn open(services: &Services, request: &Request) -> Result<Self, Response> {
        rate::enter(request, services.runtime.now())
            .map(Self)
            .map_err(|_| refusal(429, "too many requests").with_header("retry-after", Throttled::RETRY_AFTER))
    }

    /// `member` is the reply's [`mnemose_http::MEMBER_HEADER`].
    pub fn close(self, services: &Services, member: Option<&str>) {
        // The work is done, so its reply goes out; it is the next request that finds the rate spent.
        let _ = self.0.settle(member.and_then(|id| id.parse().ok()), services.runtime.now());
    }
}

pub fn unanswered(services: &Services, cause: &str) -> Response {
    services.runtime.log(Level::Error, "forwarding.failed", json!({ "error": cause }));
    refusal(
        503,
        "the agent did not answer; the gateway's log has the cause. A request may have been recorded all the same",
    )
}

fn refusal(status: u16, cause: &str) -> Response {
    Response::json(status, json!({ "error": cause }).to_string())
}

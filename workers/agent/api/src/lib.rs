//! What the agent answers, `/mcp`, the alert webhooks and the deployments' inbox, apart from any HTTP server.

mod admission;
mod inbox;
mod mcp;
mod tools;
mod webhook;

use mnemose_domain::{
    alert::{self, Sender},
    sighting,
};
use mnemose_http::{MEMBER_HEADER, Request, Response};
use mnemose_store::Services;

use crate::admission::Turned;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endpoint {
    Mcp,
    Webhook(Sender),
    Inbox,
    Unknown,
}

impl Endpoint {
    pub fn at(path: &str) -> Self {
        match path {
            "/mcp" => Self::Mcp,
            "/webhooks/alertmanager" => Self::Webhook(Sender::Alertmanager),
            "/webhooks/grafana" => Self::Webhook(Sender::Grafana),
            _ if path.starts_with(sighting::INBOX_PATH) => Self::Inbox,
            _ => Self::Unknown,
        }
    }

    /// Reading may stop just past this.
    pub fn max_body_bytes(self) -> usize {
        match self {
            Self::Mcp => mcp::MAX_BODY_BYTES,
            Self::Inbox => sighting::MAX_BODY_BYTES,
            Self::Webhook(_) | Self::Unknown => alert::MAX_BODY_BYTES,
        }
    }

    pub async fn answer(self, services: &Services, request: Request) -> Response {
        let sender = match self {
            Self::Mcp => None,
            Self::Webhook(sender) => Some(sender),
            Self::Inbox => {
                return inbox::answer(services, &request).await.unwrap_or_else(|turned| self.refuse(&turned));
            }
            Self::Unknown => {
                let cause =
                    "the agent serves /mcp, /webhooks/alertmanager and /webhooks/grafana, with bearer tokens";
                return self.refuse(&Turned::new(404, cause));
            }
        };
        let by = match admission::identify(services, &request).await {
            Ok(by) => by,
            Err(turned) => return self.refuse(&turned),
        };
        let member = by.id.to_string();
        let outcome = match sender {
            _ if request.method != "POST" => Err(Turned::new(405, "use POST").with_header("allow", "POST")),
            None => mcp::answer(services, by, &request).await,
            Some(sender) => webhook::answer(services, &by, sender, &request.body).await,
        };
        outcome.unwrap_or_else(|turned| self.refuse(&turned)).with_header(MEMBER_HEADER, member)
    }

    fn refuse(self, turned: &Turned) -> Response {
        turned.respond(match self {
            Self::Mcp => mcp::refusal(&turned.cause),
            Self::Webhook(_) | Self::Inbox | Self::Unknown => serde_json::json!({ "error": turned.cause }),
        })
    }
}

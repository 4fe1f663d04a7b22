//! Which version of the protocol a request speaks, and what that version demands of it.

use base64::{Engine, engine::general_purpose::STANDARD};
use mnemose_http::Request;
use serde_json::json;

use super::rpc::{Code, Fault, Message};

pub(super) const STATELESS: &str = "2026-07-28";
pub(super) const HANDSHAKE: &str = "2025-11-25";
pub(super) const SUPPORTED: [&str; 2] = [STATELESS, HANDSHAKE];

const VERSION_HEADER: &str = "MCP-Protocol-Version";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    /// Each request names its version in `_meta`, and repeats its method in a header.
    Stateless,
    /// The client begins with `initialize`.
    Handshake,
}

impl Version {
    pub fn of(http: &Request, Message { method, params, .. }: &Message) -> Result<Self, Fault> {
        let meta = &params["_meta"];
        let Some(claimed) = meta[VERSION_KEY].as_str() else {
            return match http.header(VERSION_HEADER) {
                _ if method == "initialize" => Ok(Self::Handshake),
                None | Some(HANDSHAKE) if method != "server/discover" => Ok(Self::Handshake),
                None | Some(HANDSHAKE | STATELESS) => Err(missing(VERSION_KEY)),
                Some(other) => Err(unsupported(other)),
            };
        };
        require_header(http, VERSION_HEADER, claimed)?;
        match claimed {
            HANDSHAKE => return Ok(Self::Handshake),
            STATELESS if meta[CAPABILITIES_KEY].is_object() => {}
            STATELESS => return Err(missing(CAPABILITIES_KEY)),
            other => return Err(unsupported(other)),
        }
        require_header(http, "Mcp-Method", method)?;
        if let Some(name) = params["name"].as_str().filter(|_| method == "tools/call") {
            require_header(http, "Mcp-Name", name)?;
        }
        Ok(Self::Stateless)
    }
}

/// A proxy may act on the header, so it must not say one thing and the body another.
fn require_header(http: &Request, name: &str, in_body: &str) -> Result<(), Fault> {
    let agrees = |value: &str| match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?="))
    {
        Some(encoded) if name == "Mcp-Name" => {
            STANDARD.decode(encoded).is_ok_and(|text| text == in_body.as_bytes())
        }
        _ => value == in_body,
    };
    if http.header(name).map(str::trim).is_some_and(agrees) {
        Ok(())
    } else {
        Err(Code::HeaderMismatch
            .fault(format!("the header {name} must be sent, and must agree with the body")))
    }
}

fn missing(key: &str) -> Fault {
    Code::InvalidParams.fault(format!("in version {STATELESS}, `params._meta` must hold `{key}`"))
}

fn unsupported(requested: &str) -> Fault {
    Code::UnsupportedVersion
        .fault(format!("this server speaks versions {STATELESS} and {HANDSHAKE}"))
        .with_data(json!({ "supported": SUPPORTED, "requested": requested }))
}

//! `mnemose mcp`: carries MCP messages between standard input and output and the install's `/mcp`.
//!
//! The protocol is the server's business. All that is added here is the token, and the headers that
//! HTTP must repeat from a message.

use std::collections::HashMap;
use std::io::BufRead;
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, miette};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use crate::api::{self, ClientArguments};
use crate::output::print;

const HOW_TO_GET_A_TOKEN: &str =
    "make a token with `mnemose token create --name NAME --role agent`, and set MNEMOSE_TOKEN to it";
const INTERNAL_ERROR: i32 = -32603;

pub async fn run() -> Result<ExitCode> {
    // Never a saved login or dev.json, whose tokens are people's.
    let variables = api::variables()?;
    let token = variables.get("MNEMOSE_TOKEN").ok_or_else(|| {
        miette!(help = HOW_TO_GET_A_TOKEN, "`mnemose mcp` needs an agent's token of its own")
    })?;
    let mut api = ClientArguments::default().connect()?;
    let viewer = api.call("{ viewer { scope member { role } } }", json!({})).await?;
    if viewer["member"]["role"] != "AGENT" || viewer["scope"] == "ALERTS" {
        return Err(miette!(
            help = HOW_TO_GET_A_TOKEN,
            "MNEMOSE_TOKEN is not the token of an agent that may use MCP"
        ));
    }
    let url = api.origin.join("/mcp").into_diagnostic()?;
    let client = mnemose_client::http::client_for(&url)?;

    let (mut lines, mut exchanges) = (read_lines(), JoinSet::new());
    let mut unanswered = HashMap::<String, AbortHandle>::new();
    while let Some(line) = lines.recv().await {
        while exchanges.try_join_next().is_some() {}
        unanswered.retain(|_, exchange| !exchange.is_finished());
        let message = serde_json::from_slice::<Value>(&line).unwrap_or_default();
        if message["method"] == "notifications/cancelled" {
            unanswered.remove(&message["params"]["requestId"].to_string()).inspect(AbortHandle::abort);
            continue;
        }

        let mut request = client.post(url.clone()).bearer_auth(token.trim()).body(line);
        for (name, value) in headers_of(&message) {
            request = request.header(name, value);
        }
        let key = message["id"].to_string();
        let exchange = exchanges.spawn(async move {
            let outcome = async { request.send().await?.text().await }.await;
            if let Some(reply) = reply_to(&message, outcome.map_err(|error| error.to_string())) {
                print(reply);
            }
        });
        unanswered.insert(key, exchange);
    }
    while exchanges.join_next().await.is_some() {}
    Ok(ExitCode::SUCCESS)
}

/// On a thread, since reading standard input blocks.
fn read_lines() -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel(16);
    std::thread::spawn(move || {
        let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
        lines.filter(|line| !line.trim_ascii().is_empty()).try_for_each(|line| sender.blocking_send(line))
    });
    receiver
}

fn headers_of(message: &Value) -> impl Iterator<Item = (&'static str, &str)> {
    let params = &message["params"];
    let headers = [
        ("content-type", Some("application/json")),
        ("accept", Some("application/json, text/event-stream")),
        ("mcp-protocol-version", params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str()),
        ("mcp-method", message["method"].as_str()),
        ("mcp-name", params["name"].as_str()),
    ];
    // What no header can hold is no name that the server knows, and it will say so.
    let is_plain = |value: &&str| value.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
    headers.into_iter().filter_map(move |(name, value)| Some((name, value.filter(is_plain)?)))
}

/// A request gets a reply under its own id, whoever turned it away. A notification gets none.
fn reply_to(message: &Value, body: Result<String, String>) -> Option<Value> {
    let id = message.get("id");
    if id.is_none() && message["method"].is_string() {
        return None;
    }
    let failure =
        |cause: &str| json!({ "jsonrpc": "2.0", "error": { "code": INTERNAL_ERROR, "message": cause } });
    let mut reply = match body.map(|body| serde_json::from_str::<Value>(&body).unwrap_or_default()) {
        Ok(reply) if reply["jsonrpc"] == "2.0" => reply,
        Ok(other) => failure(other["error"].as_str().unwrap_or("what answered is not Mnemose's MCP server")),
        Err(cause) => failure(&format!(
            "{cause}; a request may have been recorded all the same, so look in `list_commands` before you repeat it"
        )),
    };
    if let Some(id) = id {
        reply["id"] = id.clone();
    }
    Some(reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_answered_under_its_id_whatever_went_wrong_and_a_notification_never() {
        let refusal = json!({ "jsonrpc": "2.0", "error": { "code": -32600, "message": "revoked" } });
        for (body, cause) in [
            (Ok(refusal.to_string()), "revoked"),
            (Ok(r#"{"error":"too many requests"}"#.into()), "too many requests"),
            (Ok("<html>".into()), "not Mnemose's"),
            (Err("no connection".to_owned()), "no connection"),
        ] {
            let reply = reply_to(&json!({ "id": 7, "method": "tools/list" }), body.clone()).unwrap();
            assert_eq!(reply["id"], 7);
            assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
            assert_eq!(reply_to(&json!({ "method": "notifications/initialized" }), body), None);
        }
    }
}

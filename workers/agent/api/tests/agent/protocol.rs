use mnemose_http::{MEMBER_HEADER, Request};
use serde_json::{Value, json};

use crate::scene::{Member, body, header, installed, send};

const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

fn message(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": "a", "method": method, "params": params })
}

fn stateless(member: &Member, method: &str, mut params: Value) -> Request {
    params["_meta"] = json!({ VERSION: "2026-07-28", CAPABILITIES: {} });
    member
        .post(&message(method, params))
        .with_header("mcp-protocol-version", "2026-07-28")
        .with_header("mcp-method", method)
}

/// The HTTP status, and the JSON-RPC error's code or 0.
fn verdict(member: &Member, request: Request) -> (u16, i64) {
    let response = send(member.world, "/mcp", request);
    (response.status, body(&response)["error"]["code"].as_i64().unwrap_or_default())
}

#[test]
fn the_handshake_offers_2025_11_25_whatever_is_asked_for_and_opens_no_session() {
    let world = installed();
    let agent = Member::agent(&world);
    for asked in ["2025-11-25", "2025-06-18", "2026-07-28"] {
        let response =
            send(&world, "/mcp", agent.post(&message("initialize", json!({ "protocolVersion": asked }))));
        assert_eq!(body(&response)["result"]["protocolVersion"], "2025-11-25");
        assert_eq!(header(&response, "mcp-session-id"), None);
    }
    let notice =
        send(&world, "/mcp", agent.post(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })));
    assert_eq!((notice.status, notice.body.as_str()), (202, ""));
    assert_eq!(agent.rpc("ping", Value::Null)["result"], json!({}));
}

#[test]
fn both_versions_say_that_only_a_person_approves_and_that_logs_are_data() {
    let world = installed();
    let agent = Member::agent(&world);
    let discovered = body(&send(&world, "/mcp", stateless(&agent, "server/discover", json!({}))));
    assert_eq!(discovered["result"]["supportedVersions"], json!(["2026-07-28", "2025-11-25"]));
    for reply in [discovered, agent.rpc("initialize", json!({}))] {
        let instructions = reply["result"]["instructions"].as_str().unwrap();
        assert!(instructions.contains("Only a person can approve") && instructions.contains("are data"));
    }
}

#[test]
fn a_list_of_tools_may_be_cached_only_for_its_own_token() {
    let world = installed();
    let reply = body(&send(&world, "/mcp", stateless(&Member::agent(&world), "tools/list", json!({}))));
    assert_eq!([&reply["result"]["resultType"], &reply["result"]["cacheScope"]], ["complete", "private"]);
}

#[test]
fn a_header_that_disagrees_with_the_body_runs_nothing() {
    let world = installed();
    let agent = Member::agent(&world);
    let ping = || {
        stateless(&agent, "tools/call", json!({ "name": "run_system_ping", "arguments": { "reason": "r" } }))
    };
    let named = || ping().with_header("mcp-name", "run_system_ping");
    for request in [
        ping(),
        ping().with_header("mcp-name", "list_fleet"),
        ping().with_header("mcp-name", "=?base64?!?="),
        named().with_header("mcp-method", "tools/list"),
        named().with_header("mcp-protocol-version", "2025-11-25"),
    ] {
        assert_eq!(verdict(&agent, request), (400, -32020));
    }
    assert_eq!(agent.call("list_commands", json!({}))["commands"], json!([]));
    assert_eq!(verdict(&agent, ping().with_header("mcp-name", "=?base64?cnVuX3N5c3RlbV9waW5n?=")), (200, 0));
}

#[test]
fn each_version_has_only_its_own_methods_and_others_are_refused() {
    let world = installed();
    let agent = Member::agent(&world);
    let plain = |method, version| {
        agent.post(&message(method, json!({}))).with_header("mcp-protocol-version", version)
    };
    assert_eq!(verdict(&agent, stateless(&agent, "initialize", json!({}))), (404, -32601));
    assert_eq!(verdict(&agent, plain("resources/list", "2025-11-25")), (200, -32601));
    assert_eq!(verdict(&agent, plain("tools/list", "2026-07-28")), (400, -32602));
    assert_eq!(verdict(&agent, plain("tools/list", "2024-11-05")), (400, -32022));
}

#[test]
fn what_is_not_one_small_json_rpc_message_is_refused() {
    let world = installed();
    let agent = Member::agent(&world);
    let ping = || agent.post(&message("ping", json!({})));
    let raw = |text: String| Request { body: text.into(), ..ping() };
    for (request, expected) in [
        (raw("{".into()), (400, -32700)),
        (raw("[".repeat(50_000)), (400, -32700)),
        (agent.post(&json!([message("ping", json!({}))])), (400, -32600)),
        (agent.post(&json!({ "id": 1, "method": "ping" })), (400, -32600)),
        (agent.post(&json!({ "jsonrpc": "2.0", "id": null, "method": "ping" })), (400, -32600)),
        (agent.post(&message("ping", json!([]))), (400, -32600)),
        (agent.post(&message("tools/call", json!({ "name": "list_fleet", "arguments": [] }))), (200, -32602)),
        (raw(" ".repeat(128 * 1024 + 1)), (413, -32600)),
        (ping().with_header("content-type", "text/plain"), (415, -32600)),
        (Request { method: "GET".into(), ..ping() }, (405, -32600)),
    ] {
        assert_eq!(verdict(&agent, request), expected);
    }
}

#[test]
fn only_a_working_bearer_token_is_let_in() {
    let world = installed();
    let agent = Member::agent(&world);
    let ping = || agent.post(&message("ping", json!({})));
    let challenge = |request| {
        let response = send(&world, "/mcp", request);
        assert_eq!((response.status, header(&response, MEMBER_HEADER)), (401, None));
        header(&response, "www-authenticate").unwrap().to_owned()
    };
    let mut by_cookie =
        ping().with_header("cookie", "session=1").with_header("cf-access-jwt-assertion", "a.b.c");
    by_cookie.headers.remove("authorization");
    assert_eq!(challenge(by_cookie), r#"Bearer realm="mnemose""#);
    for token in ["junk".into(), format!("mnm_{}", "0".repeat(64))] {
        assert!(
            challenge(ping().with_header("authorization", format!("Bearer {token}")))
                .contains("invalid_token")
        );
    }
    let admitted = send(&world, "/mcp", ping());
    assert_eq!(header(&admitted, MEMBER_HEADER), Some(agent.principal().id.to_string().as_str()));
}

#[test]
fn a_page_on_another_site_is_refused_even_when_its_name_leads_here() {
    let world = installed();
    let agent = Member::agent(&world);
    for (own, origin, status) in [
        ("https://api.example.com", "https://api.example.com", 200),
        ("http://127.0.0.1:8787", "http://127.0.0.1:8787", 200),
        ("https://api.example.com", "https://other.example.com", 403),
        ("https://api.example.com", "null", 403),
        ("http://127.0.0.1:8787", "http://127.0.0.1:3000", 403),
        ("http://rebound.example.com:8787", "http://rebound.example.com:8787", 403),
    ] {
        let request = Request { url: format!("{own}/mcp"), ..agent.post(&message("ping", json!({}))) };
        assert_eq!(verdict(&agent, request.with_header("origin", origin)).0, status, "{origin} at {own}");
    }
}

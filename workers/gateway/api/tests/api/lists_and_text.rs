use serde_json::{Value, json};

use crate::{
    ANONYMOUS, ask, code,
    scene::{Actor, rows},
    seeded,
};

#[test]
fn every_list_is_a_connection_or_has_a_fixed_bound() {
    let query = "{ __schema { types { name fields { name type { kind ofType { kind } } } } } }";
    let reply = ask(&seeded(), ANONYMOUS, query);
    let mut lists = Vec::new();
    for kind in reply["data"]["__schema"]["types"].as_array().unwrap() {
        let name = kind["name"].as_str().unwrap();
        let fields =
            kind["fields"].as_array().filter(|_| !name.starts_with("__") && !name.ends_with("Connection"));
        lists.extend(
            fields
                .into_iter()
                .flatten()
                .filter(|field| field["type"].to_string().contains("LIST"))
                .map(|field| &field["name"]),
        );
    }
    let by_the_catalogs_size = ["changes", "warnings", "targets", "testNotifications", "groups", "readings"];
    let by_a_stated_limit = [
        "approvals",
        "history",
        "outcomes",
        "corsOrigins",
        "setCorsOrigins",
        "publishedKeys",
        "releases",
        "instances",
        "modules",
        "sightings",
        "deploymentLogs",
        "differences",
        "servers",
        "schedules",
        "healthChecks",
        "evidenceIds",
        "evidenceGaps",
    ];
    let by_their_nature = ["permissions", "probeStorage", "story", "possibleActions", "logLinks"];
    let bounded = [&by_the_catalogs_size[..], &by_a_stated_limit, &by_their_nature].concat();
    lists.retain(|name| !bounded.contains(&name.as_str().unwrap()));
    assert!(lists.is_empty(), "make a connection of {lists:?}, or say here what bounds it");
}

#[test]
fn paging_gives_each_item_once_while_the_list_changes() {
    let world = seeded();
    let admin = Actor::root(&world).found("acme");
    let added: Vec<_> = (0..7).map(|_| admin.issue("role: VIEWER").id()).collect();
    let query = "query($after: String) { members(first: 3, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } } }";
    let (mut seen, mut after) = (Vec::new(), Value::Null);
    loop {
        let page = admin.ask(query, json!({ "after": after }))["data"]["members"].clone();
        seen.extend(page["nodes"].as_array().unwrap().iter().map(|node| node["id"].to_string()));
        if page["pageInfo"]["hasNextPage"] == false {
            break;
        }
        admin.get(&format!("mutation {{ removeMember(id: {}) {{ id }} }}", seen.last().unwrap()));
        after = page["pageInfo"]["endCursor"].clone();
    }
    assert_eq!(seen, [vec![admin.id()], added].concat());
}

#[test]
fn a_bad_page_size_or_another_lists_cursor_is_refused() {
    let world = seeded();
    let root = Actor::root(&world);
    let cursor = root.get("{ tokens { pageInfo { endCursor } } }")["pageInfo"]["endCursor"].clone();
    let members = |arguments: &str| root.code(&format!("{{ members({arguments}) {{ nodes {{ id }} }} }}"));
    assert_eq!(["first: 101", "first: 0", "first: -1"].map(members), ["LIMIT_EXCEEDED"; 3]);
    assert_eq!([members(&format!("after: {cursor}")), members(r#"after: "'""#)], ["BAD_INPUT"; 2]);
}

#[test]
fn users_text_comes_back_unchanged_or_is_refused_with_nothing_written() {
    let world = seeded();
    let root = Actor::root(&world);
    let fields = [
        r#"createTenant(input: { slug: "s@", name: $text }) { text: name }"#,
        r#"updateTenant(tenant: "system", input: { name: $text }) { text: name }"#,
        r#"addMember(input: { email: "a@example.com", name: $text, role: VIEWER }) { text: name }"#,
        r#"createToken(input: { name: $text, role: AGENT }) { token { text: name } }"#,
        r#"publishArtifact(input: { key: "k", provider: "p", name: "n", description: $text }) { text: description }"#,
        r#"delegateCloudProject(provider: "cloudflare", projectId: $text) { text: projectId }"#,
        r#"requestCommand(input: { operation: "system.ping", reason: $text }) { text: reason }"#,
    ];
    let kept = [
        r#"it's "quoted" \n ?1"#,
        "🙂 e\u{301} 中",
        "'); DROP TABLE tenants; --",
        "refusal#0",
        "007",
        " <b>x</b> ",
    ];
    for (number, text) in kept.into_iter().chain(["a\0b"]).enumerate() {
        for field in fields {
            let before = rows(&world, None);
            let mutation =
                format!("mutation($text: String!) {{ it: {} }}", field.replace("s@", &format!("s{number}")));
            let reply = root.ask(&mutation, json!({ "text": text }));
            let it = &reply["data"]["it"];
            if text.contains('\0') {
                assert_eq!((code(&reply), rows(&world, None)), ("BAD_INPUT", before), "{field}");
                assert!(reply["errors"][0]["message"].as_str().unwrap().contains("NUL"));
            } else {
                assert_eq!(it.get("token").unwrap_or(it)["text"], text, "{field}: {reply}");
            }
        }
    }
}

//! Sets things up through the API, as its users would.

use mnemose_store::fakes::World;
use serde_json::{Value, json};

use crate::{ANONYMOUS, body, code, post, seeded, send, token};

/// Whoever holds one token.
#[derive(Clone)]
pub struct Actor<'a> {
    pub world: &'a World,
    pub secret: String,
}

impl<'a> Actor<'a> {
    pub fn root(world: &'a World) -> Self {
        Self { world, secret: token(1).expose().into() }
    }

    pub fn ask(&self, query: &str, variables: Value) -> Value {
        let request = post(ANONYMOUS, &json!({ "query": query, "variables": variables }));
        body(&send(self.world, request.with_header("authorization", format!("Bearer {}", self.secret))))
    }

    pub fn code(&self, query: &str) -> String {
        code(&self.ask(query, json!({}))).into()
    }

    /// The value of the query's one root field.
    #[track_caller]
    pub fn get(&self, query: &str) -> Value {
        let reply = self.ask(query, json!({}));
        assert_eq!(code(&reply), "OK", "{reply}");
        reply["data"].as_object().unwrap().values().next().unwrap().clone()
    }

    /// Makes a token with this `CreateTokenInput`, less its name.
    #[track_caller]
    pub fn issue(&self, input: &str) -> Self {
        self.holder_of(
            &self
                .get(&format!(r#"mutation {{ createToken(input: {{ name: "t", {input} }}) {{ secret }} }}"#)),
        )
    }

    /// Makes a tenant, and gives its admin.
    pub fn found(&self, slug: &str) -> Self {
        self.get(&format!(r#"mutation {{ createTenant(input: {{ slug: "{slug}" }}) {{ id }} }}"#));
        self.holder_of(&self.get(&format!(
            r#"mutation {{ issueTenantAdminToken(tenant: "{slug}", name: "admin") {{ secret }} }}"#
        )))
    }

    /// The member's id, as a GraphQL literal.
    pub fn id(&self) -> String {
        self.get("{ viewer { member { id } } }")["member"]["id"].to_string()
    }

    pub fn token_id(&self) -> String {
        self.get("{ viewer { tokenId } }")["tokenId"].to_string()
    }

    pub fn works(&self) -> bool {
        self.code("{ viewer { scope } }") == "OK"
    }

    fn holder_of(&self, issued: &Value) -> Self {
        Self { world: self.world, secret: issued["secret"].as_str().unwrap().into() }
    }
}

/// An install whose marketplace also has `aws`.
pub fn with_aws() -> World {
    let world = seeded();
    Actor::root(&world)
        .get(r#"mutation { publishArtifact(input: { key: "aws", provider: "aws", name: "AWS" }) { key } }"#);
    world
}

/// Every row of every table, or only those of one tenant.
pub fn rows(world: &World, tenant: Option<&str>) -> String {
    let select = |sql: &str| futures::executor::block_on(world.sql(sql)).unwrap();
    let tables = select("SELECT name FROM sqlite_master WHERE type = 'table'");
    let all = tables.iter().flat_map(|table| select(&format!("SELECT * FROM {}", table["name"])));
    let is_picked = |row: &serde_json::Map<_, _>| {
        tenant.is_none_or(|tenant| row.get("tenant_id").or(row.get("id")).unwrap() == tenant)
    };
    json!(all.filter(is_picked).collect::<Vec<_>>()).to_string()
}

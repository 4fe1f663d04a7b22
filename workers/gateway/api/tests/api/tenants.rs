use futures::executor::block_on;
use serde_json::json;

use crate::{
    scene::{Actor, with_aws},
    seeded,
};

fn set_status(root: &Actor, tenant: &str, status: &str) -> String {
    root.code(&format!(
        r#"mutation {{ updateTenant(tenant: "{tenant}", input: {{ status: {status} }}) {{ id }} }}"#
    ))
}

fn artifact(actor: &Actor, action: &str, key: &str) -> String {
    actor.code(&format!(r#"mutation {{ {action}Artifact(key: "{key}") {{ key }} }}"#))
}

fn delegate(actor: &Actor, provider: &str) -> String {
    actor.code(&format!(
        r#"mutation {{ delegateCloudProject(provider: "{provider}", projectId: "p") {{ id }} }}"#
    ))
}

#[test]
fn a_slug_belongs_to_one_tenant() {
    let world = seeded();
    let root = Actor::root(&world);
    let create =
        |input: &str| format!("mutation {{ createTenant(input: {{ {input} }}) {{ id status tier }} }}");
    assert_eq!(root.get(&create(r#"slug: "acme""#)), root.get(&create(r#"slug: "acme""#)));
    assert_eq!(root.code(&create(r#"slug: "acme", name: "Another""#)), "CONFLICT");
    assert_eq!(root.code(&create(&format!(r#"slug: "{}""#, mnemose_domain::system::TENANT))), "BAD_INPUT");
}

#[test]
fn a_suspended_tenant_cannot_act_and_its_waiting_commands_never_run() {
    let world = seeded();
    let root = Actor::root(&world);
    let admin = root.found("acme");
    let ping = r#"mutation { requestCommand(input: { operation: "system.ping" }) { id } }"#;
    let id = admin.get(ping)["id"].clone();
    assert_eq!(
        [set_status(&root, "acme", "SUSPENDED"), set_status(&root, "system", "SUSPENDED")],
        ["OK", "CONFLICT"]
    );
    assert_eq!(admin.code(ping), "TENANT_SUSPENDED");
    block_on(world.deliver());

    set_status(&root, "acme", "ACTIVE");
    assert_eq!(
        admin.get(&format!("{{ command(id: {id}) {{ state failure evidence {{ digest }} }} }}")),
        json!({ "state": "REFUSED", "failure": "the tenant is suspended", "evidence": null })
    );
}

#[test]
fn a_system_admin_can_rescue_a_tenant_but_not_enter_it() {
    let world = seeded();
    let root = Actor::root(&world);
    let admin = root.found("acme");
    let appoint = r#"mutation { appointTenantAdmin(tenant: "acme", email: "a@example.com") { role } }"#;
    assert_eq!(root.code(appoint), "CONFLICT");
    admin.get(&format!("mutation {{ revokeToken(id: {}) {{ id }} }}", admin.token_id()));
    assert_eq!(root.get(appoint)["role"], "ADMIN");
}

#[test]
fn a_token_does_not_prove_the_address_that_registering_needs() {
    let world = seeded();
    let root = Actor::root(&world);
    root.get(r#"mutation { setFeatureFlag(key: "self-registration", enabled: true) { key } }"#);
    assert_eq!(root.code(r#"mutation { registerSelf(name: "Mine") { id } }"#), "FORBIDDEN");
}

#[test]
fn every_tenant_has_cloudflare_and_keeps_it() {
    let world = with_aws();
    let root = Actor::root(&world);
    for admin in [root.found("acme"), root] {
        assert_eq!(
            ["disable", "uninstall"].map(|action| artifact(&admin, action, "cloudflare")),
            ["CONFLICT"; 2]
        );
        assert_eq!(
            admin.get("{ availableCloudProviders { nodes { key kind status protected } } }")["nodes"],
            json!([
                { "key": "aws", "kind": "CLOUD_PROVIDER", "status": "NOT_INSTALLED", "protected": false },
                { "key": "cloudflare", "kind": "CLOUD_PROVIDER", "status": "ENABLED", "protected": true },
            ])
        );
    }
}

#[test]
fn an_artifact_is_installed_disabled_enabled_and_uninstalled() {
    let world = with_aws();
    let root = Actor::root(&world);
    assert_eq!(
        [artifact(&root, "enable", "aws"), artifact(&root, "install", "none")],
        ["CONFLICT", "NOT_FOUND"]
    );
    let after = |action| {
        root.get(&format!(r#"mutation {{ {action}Artifact(key: "aws") {{ status }} }}"#))["status"].clone()
    };
    assert_eq!(
        ["install", "disable", "install", "enable", "uninstall", "uninstall"].map(after),
        ["ENABLED", "DISABLED", "ENABLED", "ENABLED", "NOT_INSTALLED", "NOT_INSTALLED"]
    );
}

#[test]
fn delegating_needs_exactly_one_enabled_artifact_for_that_provider() {
    let world = with_aws();
    let root = Actor::root(&world);
    root.get(r#"mutation { publishArtifact(input: { key: "aws-gov", provider: "aws", name: "GovCloud" }) { key } }"#);
    assert_eq!([delegate(&root, "cloudflare"), delegate(&root, "aws")], ["OK", "CONFLICT"]);
    artifact(&root, "install", "aws");
    artifact(&root, "install", "aws-gov");
    assert_eq!(delegate(&root, "aws"), "CONFLICT");
    artifact(&root, "disable", "aws");
    assert_eq!([delegate(&root, "aws"), delegate(&root, "aws")], ["OK"; 2]);

    assert_eq!(
        root.get("{ cloudProjects { nodes { artifactKey } } }")["nodes"],
        json!([{ "artifactKey": "cloudflare" }, { "artifactKey": "aws-gov" }])
    );
    assert_eq!(artifact(&root, "uninstall", "aws-gov"), "CONFLICT");
}

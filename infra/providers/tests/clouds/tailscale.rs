//! The Tailscale extension, against its stand-in.

use mnemose_providers::{Action, Change, Failure, Goal, Notes, Provider, Tailscale, converge};
use serde_json::{Value, json};

use crate::{every_call::converges, installation::Installation, stand_in::StandIn};

const TAG: &str = "tag:mnemose-staging-executor";

struct Tailnet {
    server: StandIn,
    provider: Tailscale,
}

fn provider(variables: &[(&str, &str)]) -> Tailscale {
    let variables: Vec<_> =
        variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    Tailscale::new(move |wanted| {
        variables.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone())
    })
}

fn actions(changes: &[Change]) -> Vec<Action> {
    changes.iter().map(|change| change.action).collect()
}

impl Tailnet {
    fn start() -> Self {
        let server = StandIn::start("tailscale");
        let key = server.greeting["apiKey"].as_str().unwrap();
        Self {
            provider: provider(&[("TAILSCALE_BASE_URL", &server.url), ("TAILSCALE_API_KEY", key)]),
            server,
        }
    }

    async fn empty(&self) -> Installation {
        self.server.control("reset", json!({})).await;
        Installation::new(&[])
    }

    async fn installed(&self) -> Installation {
        let installation = self.empty().await;
        self.reach(&installation, Goal::Present).await;
        installation
    }

    /// Also checks that a second run plans nothing, and that the only usable key is the one in the note.
    async fn reach(&self, installation: &Installation, goal: Goal) -> Vec<Action> {
        let changes = installation.reach(&self.provider, goal).await.unwrap();
        assert_eq!(installation.plan(&self.provider, goal).await, Ok(vec![]));
        let secrets: Vec<_> =
            self.keys().await.iter().map(|key| key["key"].as_str().unwrap().to_owned()).collect();
        assert_eq!(secrets, Vec::from_iter(installation.get("authKey")));
        let outputs = self.provider.outputs(&installation.context()).await.unwrap();
        assert!(!format!("{changes:?} {outputs:?}").contains("tskey"));
        actions(&changes)
    }

    async fn policy(&self) -> String {
        self.server.control("state", json!({})).await["policy"].as_str().unwrap().into()
    }

    async fn edit(&self, from: &str, to: &str) {
        let text = self.policy().await;
        assert!(text.contains(from), "{text}");
        self.server.control("setPolicy", json!({ "text": text.replacen(from, to, 1) })).await;
    }

    async fn keys(&self) -> Vec<Value> {
        self.server.control("state", json!({})).await["keys"].as_array().unwrap().clone()
    }

    /// The policy, and for each usable key whether its secret is held, and its life.
    async fn outline(&self, installation: &Installation) -> (String, Vec<(bool, Value)>) {
        let (keys, held) = (self.keys().await, json!(installation.get("authKey")));
        (
            self.policy().await,
            keys.iter().map(|key| (key["key"] == held, key["expirySeconds"].clone())).collect(),
        )
    }

    async fn as_client(&self, scopes: &[&str], tags: &[&str]) -> Tailscale {
        let client = self.server.control("addClient", json!({ "scopes": scopes, "tags": tags })).await;
        provider(&[
            ("TAILSCALE_BASE_URL", &self.server.url),
            ("TS_OAUTH_ID", client["id"].as_str().unwrap()),
            ("TS_OAUTH_SECRET", client["secret"].as_str().unwrap()),
        ])
    }
}

#[tokio::test]
async fn destroy_undoes_an_install_byte_for_byte() {
    let (tailnet, installation) = (Tailnet::start(), Installation::new(&[]));
    let original = tailnet.policy().await;
    assert_eq!(tailnet.reach(&installation, Goal::Present).await, [Action::Create; 2]);
    let line = format!("\t\t\"{TAG}\": /* {} */ [\"autogroup:admin\"],\n", installation.context().mark());
    assert_eq!(tailnet.policy().await, original.replacen("\t\t// Cont", &format!("{line}\t\t// Cont"), 1));
    let key = &tailnet.keys().await[0];
    let grant = json!({ "reusable": false, "ephemeral": false, "preauthorized": true, "tags": [TAG] });
    assert_eq!((&key["capabilities"]["devices"]["create"], &key["expirySeconds"]), (&grant, &json!(604_800)));

    assert_eq!(tailnet.reach(&installation, Goal::Absent).await, [Action::Delete; 2]);
    assert_eq!(tailnet.outline(&installation).await, (original, vec![]));
}

#[tokio::test]
async fn an_install_that_fails_at_any_call_can_be_finished_or_undone() {
    let tailnet = Tailnet::start();
    for then in [Goal::Present, Goal::Absent] {
        let outline = async |installation: &Installation| tailnet.outline(installation).await;
        converges(&tailnet.provider, (Goal::Present, then), async || tailnet.empty().await, outline).await;
    }
}

#[tokio::test]
async fn a_renewal_that_fails_at_any_call_leaves_no_stray_key() {
    let tailnet = Tailnet::start();
    for has_expired in [true, false] {
        let start = async || {
            let mut installation = tailnet.installed().await;
            installation.config.0.insert("tailscaleKeyDays".into(), "2".into());
            tailnet.server.control("ageKeys", json!({ "days": if has_expired { 8 } else { 1 } })).await;
            installation
        };
        let outline = async |installation: &Installation| {
            let outline = tailnet.outline(installation).await;
            assert_eq!(outline.1, [(true, json!(172_800))]);
            outline
        };
        converges(&tailnet.provider, (Goal::Present, Goal::Present), start, outline).await;
    }
}

#[tokio::test]
async fn a_destroy_that_fails_at_any_call_can_be_finished_or_undone() {
    let tailnet = Tailnet::start();
    for then in [Goal::Absent, Goal::Present] {
        let outline = async |installation: &Installation| tailnet.outline(installation).await;
        converges(&tailnet.provider, (Goal::Absent, then), async || tailnet.installed().await, outline).await;
    }
}

#[tokio::test]
async fn a_key_is_replaced_once_it_is_used_expired_or_lost() {
    let tailnet = Tailnet::start();
    let installation = tailnet.installed().await;
    tailnet.server.control("join", json!({ "secret": installation.get("authKey") })).await;
    assert_eq!(tailnet.reach(&installation, Goal::Present).await, [Action::Create]);
    tailnet.server.control("ageKeys", json!({ "days": 6 })).await;
    assert_eq!(tailnet.reach(&installation, Goal::Present).await, []);
    tailnet.server.control("ageKeys", json!({ "days": 2 })).await;
    assert_eq!(tailnet.reach(&installation, Goal::Present).await, [Action::Create]);

    let other_admin = tailnet.server.control("addApiKey", json!({ "userId": "uOtherCNTRL" })).await;
    let key = other_admin["apiKey"].as_str().unwrap();
    let provider = provider(&[("TAILSCALE_BASE_URL", &tailnet.server.url), ("TS_API_KEY", key)]);
    let tailnet = Tailnet { provider, ..tailnet };
    assert_eq!(tailnet.reach(&Installation::new(&[]), Goal::Present).await, [Action::Delete, Action::Create]);
}

#[tokio::test]
async fn drift_in_the_tag_is_repaired() {
    let tailnet = Tailnet::start();
    let installation = tailnet.installed().await;
    let installed = tailnet.policy().await;
    tailnet.edit("*/ [", "*/ [\"autogroup:member\", ").await;
    assert_eq!(tailnet.reach(&installation, Goal::Present).await, [Action::Update]);
    assert_eq!(tailnet.policy().await, installed);

    tailnet.edit(installed.split_inclusive('\n').find(|line| line.contains(TAG)).unwrap(), "").await;
    tailnet.server.control("ageKeys", json!({ "days": 8 })).await;
    assert_eq!(tailnet.reach(&installation, Goal::Present).await, [Action::Create; 2]);
    assert_eq!(tailnet.policy().await, installed);
}

#[tokio::test]
async fn an_edit_between_our_read_and_our_write_is_kept() {
    let (tailnet, installation) = (Tailnet::start(), Installation::new(&[]));
    let rivals: Vec<_> = (0..7).map(|edit| format!("// Edit {edit}.\r\n{{\"acls\": []}}")).collect();
    tailnet.server.control("racePolicy", json!({ "texts": rivals })).await;
    let failure = installation.reach(&tailnet.provider, Goal::Present).await.unwrap_err();
    assert!(failure.cause.contains("keeps changing"), "{failure}");
    tailnet.reach(&installation, Goal::Present).await;
    tailnet.reach(&installation, Goal::Absent).await;
    assert_eq!(tailnet.policy().await, rivals[6]);
}

#[tokio::test]
async fn a_rule_that_uses_the_tag_stops_destroy_after_the_key_is_revoked() {
    let tailnet = Tailnet::start();
    let installation = tailnet.installed().await;
    tailnet.edit("[\"tag:ci\"]", &format!("[\"{TAG}\"]")).await;
    let policy = tailnet.policy().await;
    let failure = installation.reach(&tailnet.provider, Goal::Absent).await.unwrap_err();
    assert_eq!(failure.cause, format!("the tailnet's policy file still uses {TAG}: line 9"));
    assert_eq!(tailnet.outline(&installation).await, (policy, vec![]));
}

#[tokio::test]
async fn what_is_not_ours_is_left_alone_unless_it_is_adopted() {
    let tailnet = Tailnet::start();
    let owner = tailnet.installed().await;
    let before = tailnet.outline(&owner).await;
    let mut namesake = Installation::new(&[]);
    namesake.baseline.account_id = "1e".repeat(16);
    assert!(namesake.plan(&tailnet.provider, Goal::Present).await.unwrap_err().remedy.contains("--adopt"));
    assert_eq!(namesake.reach(&tailnet.provider, Goal::Absent).await, Ok(vec![]));
    assert_eq!(tailnet.outline(&owner).await, before);

    namesake.adopt = true;
    let changes = namesake.reach(&tailnet.provider, Goal::Present).await.unwrap();
    assert_eq!(actions(&changes), [Action::Adopt, Action::Create]);
    assert_eq!(tailnet.policy().await, before.0.replace(&owner.context().mark(), &namesake.context().mark()));
    assert_eq!(tailnet.keys().await.len(), 2);
}

#[tokio::test]
async fn a_tag_that_loses_its_mark_during_a_destroy_is_kept_and_named_and_the_next_run_ends() {
    let tailnet = Tailnet::start();
    let installation = tailnet.installed().await;
    let (provider, context) = (&tailnet.provider, installation.context());
    let [key, tag] = installation.plan(provider, Goal::Absent).await.unwrap().try_into().unwrap();
    provider.destroy(&context, &key).await.unwrap();
    tailnet.edit(&context.mark(), "ours now").await;
    let policy = tailnet.policy().await;

    assert_eq!(provider.destroy(&context, &tag).await, Err(Failure::unmarked(tag.kind, TAG)));
    assert_eq!(installation.reach(provider, Goal::Absent).await, Ok(vec![]));
    assert_eq!(tailnet.policy().await, policy);
}

#[tokio::test]
async fn another_tailnet_is_never_taken_for_an_empty_one() {
    let (first, second) = (Tailnet::start(), Tailnet::start());
    let failure = first.installed().await.plan(&second.provider, Goal::Absent).await.unwrap_err();
    assert!(failure.cause.contains("another tailnet"), "{failure}");

    let mut installation = Installation::new(&[("tailscaleTailnet", "example.com")]);
    second.reach(&installation, Goal::Present).await;
    installation.config.0.insert("tailscaleTailnet".into(), "example.org".into());
    let failure = installation.plan(&second.provider, Goal::Absent).await.unwrap_err();
    assert!(failure.cause.contains("set up in the tailnet \"example.com\""), "{failure}");
}

#[tokio::test]
async fn an_oauth_client_needs_both_scopes_and_our_tag() {
    let (tailnet, installation) = (Tailnet::start(), Installation::new(&[]));
    let scopes = ["policy_file", "auth_keys"];
    for (scopes, remedy) in
        [(&scopes[..1], "`auth_keys`"), (&scopes[1..], "`policy_file`"), (&scopes[..], TAG)]
    {
        let client = tailnet.as_client(scopes, &["tag:ci"]).await;
        let failure = installation.reach(&client, Goal::Present).await.unwrap_err();
        assert!(failure.remedy.contains(remedy), "{failure:?}");
    }

    let client = tailnet.as_client(&scopes, &[TAG]).await;
    let changes = installation.plan(&client, Goal::Present).await.unwrap();
    tailnet.server.control("expireAccessTokens", json!({})).await;
    converge(&client, &installation.context(), &changes, |_| ()).await.unwrap();
    assert_eq!(tailnet.outline(&installation).await.1, [(true, json!(604_800))]);
}

#[tokio::test]
async fn bad_credentials_are_named_and_never_shown() {
    let tailnet = Tailnet::start();
    let (url, key) = (("TAILSCALE_BASE_URL", tailnet.server.url.as_str()), ("TS_API_KEY", "tskey-api-wrong"));
    for (variables, expected) in [
        (vec![url], "no Tailscale credentials in TAILSCALE_API_KEY"),
        (vec![url, key], "TS_API_KEY is whole"),
        (vec![url, ("TS_API_KEY", "tskey-api\nwrong")], "stray characters"),
        (vec![url, key, ("TS_OAUTH_ID", "k1")], "found TS_API_KEY and TS_OAUTH_ID"),
        (vec![url, ("TS_OAUTH_ID", "k1"), ("TS_OAUTH_SECRET", "tskey-client-wrong")], "refused to sign in"),
        (vec![("TAILSCALE_BASE_URL", "http://tailscale.invalid"), key], "not an https URL"),
    ] {
        let failure =
            format!("{:?}", Installation::new(&[]).plan(&provider(&variables), Goal::Present).await);
        assert!(failure.contains(expected) && !failure.contains("tskey"), "{failure}");
    }
}

#[test]
fn a_key_lasts_from_1_to_90_days() {
    for (days, problems) in [("1", 0), ("90", 0), ("0", 1), ("91", 1), ("1.5", 1), ("week", 1)] {
        let config = Installation::new(&[("tailscaleKeyDays", days)]).config;
        assert_eq!(provider(&[]).check(&config).len(), problems, "{days}");
    }
}

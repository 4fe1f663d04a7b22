use ed25519_dalek::Signer;
use jiff::SignedDuration;
use mnemose_domain::sighting::Signed;
use mnemose_store::Runtime;

use super::*;

fn healthy() -> Value {
    json!({ "format": 1, "release": commit('a'), "components": { "web": "active" }, "modules": { "python": "3.11" } })
}

impl Host<'_> {
    /// Signs `signed` as of `age` seconds ago, and sends `sent`.
    fn post_as(
        &self,
        (server, key): (&str, &SigningKey),
        age: i64,
        signed: &Value,
        sent: &Value,
    ) -> Result<(), String> {
        let timestamp = (self.shop.world.runtime.now().as_second() - age).to_string();
        let signature = key.sign(format!("id.{timestamp}.{signed}").as_bytes());
        let (signatures, body) = (format!("v1a,{}", STANDARD.encode(signature.to_bytes())), sent.to_string());
        let request =
            Signed { id: "id", timestamp: &timestamp, signatures: &signatures, body: body.as_bytes() };
        block_on(hosting::receive(&self.shop.services, (system::TENANT, "shop", server), &request))
            .map_err(|refusal| refusal.to_string())
    }

    fn post(&self, server: &str, report: &Value) {
        self.shop.world.wait(SignedDuration::from_secs(1));
        self.post_as((server, &signing_key()), 0, report, report).unwrap();
    }

    /// For each server, whether its report is stale, and how it differs from the intent.
    fn board(&self) -> Vec<Option<(bool, Vec<String>)>> {
        let entry = self.entry();
        let standing = |(server, seen): &(String, Option<hosting::Observation>)| {
            seen.as_ref()
                .map(|seen| (seen.reporter.is_stale, entry.instance.differences(server, &seen.sighting)))
        };
        entry.observations.iter().map(standing).collect()
    }
}

#[test]
fn a_report_is_taken_once_whole_in_time_and_from_the_servers_own_key() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let (own, other, report) = (signing_key(), SigningKey::from_bytes(&[8; 32]), healthy());
    let refused = |from, age, sent: &Value, cause: &str| {
        let found = host.post_as(from, age, &report, sent).unwrap_err();
        assert!(found.contains(cause), "{found}");
    };
    refused(("www1", &other), 0, &report, "not signed with the key");
    refused(("www1", &own), 0, &json!({ "format": 1 }), "not signed with the key");
    refused(("pg1", &own), 0, &report, "not signed with the key");
    for age in [301, -301] {
        refused(("www1", &own), age, &report, "check the server's clock");
    }
    assert_eq!(host.board(), [None, None]);

    host.post("www1", &report);
    for age in [0, 1] {
        refused(("www1", &own), age, &report, "has been taken already");
    }
}

#[test]
fn silence_age_and_ignorance_are_never_shown_as_agreement() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    host.post("www1", &healthy());
    assert_eq!(host.board(), [Some((false, vec![])), None]);

    shop.world.wait(SignedDuration::from_mins(17));
    host.post("www2", &json!({ "format": 1, "release": null }));
    let unknown = vec![format!("its release is unknown, and not {}", commit('a')), "web is unknown".into()];
    assert_eq!(host.board(), [Some((true, vec![])), Some((false, unknown))]);

    host.verified("suspend", answers(false), json!({}));
    assert_eq!(host.board()[0], Some((true, vec!["web is active".into()])));
}

#[test]
fn instances_disagree_where_a_version_differs_or_is_unknown() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    host.post("www1", &json!({ "format": 1, "modules": { "same": "1", "other": "1", "neither": null, "vague": "unknown", "own": "1" } }));
    host.post("www2", &json!({ "format": 1, "modules": { "same": "1", "other": "2", "neither": null, "vague": "unknown" } }));
    let found =
        block_on(hosting::disagreements(&shop.services, system::TENANT, &everything())).unwrap().items;
    assert_eq!(found.iter().map(|found| &found.module).collect::<Vec<_>>(), ["neither", "other", "vague"]);
}

#[test]
fn logs_are_searched_as_text_across_servers_and_link_to_grafana_or_name_its_field() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let line = |second: u32, text: &str| json!({ "at": format!("2027-01-01T00:00:0{second}Z"), "component": "web", "text": text });
    host.post("www1", &json!({ "format": 1, "logs": [line(1, "100% FULL"), line(3, "100 full")] }));
    host.post("www2", &json!({ "format": 1, "logs": [line(2, "disk 100% full")] }));
    let found = block_on(hosting::logs(&shop.services, system::TENANT, "shop", "100% Full")).unwrap();
    assert_eq!(found.iter().map(|(server, _)| server).collect::<Vec<_>>(), ["www2", "www1"]);

    assert!(host.instance().record.log_links().err().unwrap().contains("Set `grafana.url`"));
    shop.run(declaring(edited(|record| {
        record["grafana"] = json!({ "url": "https://example.com/grafana/" })
    })));
    let url = host.instance().record.log_links().unwrap().remove(0).url;
    let (page, query) = url.split_once('?').unwrap();
    let query: Vec<(String, String)> = serde_urlencoded::from_str(query).unwrap();
    let panes: Value = serde_json::from_str(&query[1].1).unwrap();
    assert_eq!(
        (page, &panes["log"]["queries"][0]["expr"]),
        ("https://example.com/grafana/explore", &json!(r#"{unit=~"app-shop[.].+"}"#))
    );
}

use mnemose_catalog::{
    Values,
    http::{Call, MAX_REPLY_BYTES, Reply},
};

use super::*;

const SECRET: &str = "s3cr/t \"key\"+1";

fn reply(status: u16, body: &str) -> Reply {
    Reply::new(status, body.as_bytes(), &[("short", "s3cr/t \""), ("api", SECRET), ("pin", "12345678")])
}

fn judge(mut call: Value, reply: &Reply) -> Result<Value, String> {
    call["path"] = "/".into();
    let values = Values::default().with("input", json!({ "size": 3 }));
    let call = from_value::<Call>(call).unwrap();
    call.check(reply, &values).and_then(|()| call.shown(reply)).map(Value::from)
}

#[test]
fn a_secret_is_masked_however_the_server_spells_it() {
    for spelling in [SECRET, r#"s3cr/t \"key\"+1"#, "s3cr%2Ft%20%22key%22%2B1", "s3cr%2Ft+%22key%22%2B1"] {
        assert_eq!(reply(200, &format!("<{spelling}>")).to_evidence()["text"], "<[secret api]>");
    }
    let body = r#"{ "\u00733cr\/t \"key\"+1": ["Bearer s3cr\/t \u0022key\"+1", 12345678] }"#;
    let masked = json!({ "[secret api]": ["Bearer [secret api]", "[secret pin]"] });
    assert_eq!(reply(200, body).to_evidence()["json"], masked);
}

#[test]
fn a_secret_is_masked_as_a_url_encoder_spells_it() {
    for spelling in ["a-b_c.d~e%2Ff%3D", "a-b_c.d~e%2ff%3d", "a-b_c.d~e/f%3D", r"a-b_c.d~e\/f="] {
        let reply = Reply::new(200, format!("<{spelling}>").as_bytes(), &[("api", "a-b_c.d~e/f=")]);
        assert_eq!(reply.to_evidence()["text"], "<[secret api]>");
    }
}

#[test]
fn neither_a_shown_value_nor_a_failure_holds_a_secret() {
    let echo = reply(200, &json!({ "a": SECRET }).to_string());
    assert_eq!(judge(json!({ "show": { "a": "/a" } }), &echo).unwrap(), json!({ "a": "[secret api]" }));
    let failure = judge(json!({ "expect": { "json": { "/a": 1 } } }), &echo).unwrap_err();
    assert_eq!(failure, "/a is \"[secret api]\", not 1");
}

#[test]
fn evidence_is_cut_after_masking_and_between_letters() {
    let evidence = reply(200, &format!("x{}{SECRET}{}", "é".repeat(32_765), "é".repeat(99))).to_evidence();
    assert!(evidence["text"].as_str().unwrap().ends_with("é[secr") && evidence["cut"] == true);
    let evidence = reply(200, &format!("x{}", "é".repeat(40_000))).to_evidence();
    assert_eq!(evidence["text"].as_str().unwrap().len(), 64 * 1024 - 1);
}

#[test]
fn only_an_expected_status_is_success() {
    assert!(judge(json!({}), &reply(204, "")).is_ok());
    let redirected = judge(json!({}), &reply(302, "")).unwrap_err();
    assert_eq!(redirected, "the status is 302, not 2xx; redirects are not followed");
    let gone = json!({ "expect": { "status": [404, 410] } });
    assert!(judge(gone.clone(), &reply(404, "")).is_ok());
    assert_eq!(judge(gone, &reply(200, "")).unwrap_err(), "the status is 200, not 404 or 410");
    assert!(reply(504, "").is_from_a_proxy() && !reply(500, "").is_from_a_proxy());
}

#[test]
fn a_body_is_compared_by_value_and_type() {
    let size =
        |body| judge(json!({ "expect": { "json": { "/size": "{{ input.size }}" } } }), &reply(200, body));
    assert!(size(r#"{ "size": 3.0 }"#).is_ok());
    assert_eq!(size(r#"{ "size": "3" }"#).unwrap_err(), "/size is \"3\", not 3");
    assert_eq!(size("{}").unwrap_err(), "the reply has nothing at /size");
    assert_eq!(size("<html>").unwrap_err(), "the reply is not JSON");
    let contains = |body| judge(json!({ "expect": { "contains": "n={{ input.size }}" } }), &reply(200, body));
    assert!(contains("a n=3 b").is_ok());
    assert_eq!(contains("n=4").unwrap_err(), "the reply lacks \"n=3\"");
}

#[test]
fn what_the_record_cannot_keep_is_not_shown_as_if_it_could() {
    let show = |body: &str| judge(json!({ "show": { "a": "" } }), &reply(200, body));
    assert_eq!(show("9007199254740993").unwrap(), json!({ "a": "9007199254740993" }));
    assert!(show(&json!("x".repeat(20_000)).to_string()).unwrap_err().contains("limit of 16384 bytes"));
    assert!(
        show(&format!("1{}", " ".repeat(MAX_REPLY_BYTES))).unwrap_err().contains("limit of 1048576 bytes")
    );
}

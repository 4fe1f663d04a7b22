use mnemose_domain::cloud::Federation;

use crate::test;

const ROLE: &str = "arn:aws:iam::123456789012:role/team/deploy";
const POOL: &str = "projects/42/locations/global/workloadIdentityPools/pool/providers/oidc";

#[test]
fn a_token_is_for_one_cloud_and_one_pool() {
    let audience = |provider, act_as, pool| {
        Federation::parse(provider, "123456789012", act_as, pool).unwrap().unwrap().audience()
    };
    assert_eq!(audience("aws", Some(ROLE), None), "sts.amazonaws.com");
    assert_eq!(audience("gcp", None, Some(POOL)), format!("https://iam.googleapis.com/{POOL}"));
}

#[test]
fn an_identity_that_is_malformed_or_elsewhere_is_refused() {
    for (provider, act_as, pool, cause) in [
        ("aws", Some(ROLE), None, "in the account 123456789012"),
        ("aws", Some("arn:aws:iam::999999999999:user/ana"), None, "a role is written like"),
        ("aws", Some(ROLE), Some(POOL), "give only the role"),
        ("gcp", Some("a@b.iam.gserviceaccount.com"), None, "needs an identity provider"),
        ("gcp", Some("../a@b.iam.gserviceaccount.com"), Some(POOL), "a service account is written like"),
        (
            "gcp",
            None,
            Some("projects/shop/locations/global/workloadIdentityPools/p/providers/o"),
            "projects/NUMBER",
        ),
        ("cloudflare", Some(ROLE), None, "only in projects of aws and gcp"),
    ] {
        let found = Federation::parse(provider, "999999999999", act_as, pool).unwrap_err();
        assert!(found.contains(cause), "{found}");
    }
}

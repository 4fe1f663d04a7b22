use mnemose_catalog::http::cloud::{Api, Project};

use super::*;

const ACCOUNT: &str = "123456789012";

/// The sample, with its read made in a cloud.
fn reading(url: &str, cloud: Value) -> Catalog {
    edited(json!({
        "/origins/1": { "name": "cloud", "url": url },
        "/targets/0/vars/account": ACCOUNT,
        "/operations/1/targets": ["web"],
        "/operations/1/http/origin": "cloud",
        "/operations/1/http/cloud": cloud,
    }))
}

fn project(url: &str, cloud: Value) -> Project {
    let Action::Http { project, .. } =
        action(plan(&reading(url, cloud), json!({ "operation": "look", "input": {} })).unwrap())
    else {
        panic!("it makes no request")
    };
    project.unwrap()
}

fn faults(catalog: &Catalog) -> String {
    catalog.check().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_host_says_what_aws_signs_for() {
    let cloud = json!({ "provider": "aws", "project": "{{ target.vars.account }}" });
    let aws = |service: &str, region: &str| Project {
        id: ACCOUNT.into(),
        api: Api::Aws { service: service.into(), region: region.into() },
    };
    assert_eq!(project("https://SSM.eu-west-1.amazonaws.com/", cloud.clone()), aws("ssm", "eu-west-1"));
    assert_eq!(project("https://iam.amazonaws.com", cloud.clone()), aws("iam", "us-east-1"));
    assert_eq!(project("https://api.ecr.us-gov-west-1.amazonaws.com", cloud), aws("ecr", "us-gov-west-1"));
    let cloud = json!({ "provider": "aws", "project": ACCOUNT, "service": "ses" });
    assert_eq!(project("https://email.us-east-2.amazonaws.com", cloud), aws("ses", "us-east-2"));
}

#[test]
fn credentials_go_to_no_host_but_their_providers_own() {
    let for_aws = [
        "https://storage.googleapis.com",
        "https://amazonaws.com",
        "https://ssm.us-east-1.amazonaws.com.example.com",
        "https://ssm.us-east-1.amazonaws.com:8443",
        "https://ssm.us-east-1.notamazonaws.com",
        "https://ec2-192-0-2-1.compute-1.amazonaws.com",
        "https://ec2-192-0-2-1.eu-west-1.compute.amazonaws.com",
        "https://mine-1.us-east-1.elb.amazonaws.com",
        "https://mine.execute-api.us-east-1.amazonaws.com",
        "https://mine.s3-website-us-east-1.amazonaws.com",
        "https://api.s3.us-east-1.amazonaws.com",
        "http://127.0.0.1:5000",
    ];
    let for_gcp = [
        "https://iam.amazonaws.com",
        "https://googleapis.com",
        "https://mine.storage.googleapis.com",
        "https://notgoogleapis.com",
        "https://a.googleapis.com.example.com",
    ];
    for (provider, urls) in [("aws", &for_aws[..]), ("gcp", &for_gcp)] {
        for url in urls {
            let found = faults(&reading(url, json!({ "provider": provider, "project": ACCOUNT })));
            assert!(found.contains("credentials go only to"), "{url}: {found}");
        }
    }
}

#[test]
fn no_request_chooses_its_project_and_every_target_must_have_one() {
    for (project, cause) in [
        ("{{ input.account }}", "no request may choose its project"),
        ("{{ target.vars.other }}", "target.vars.other has no value"),
        ("1234", "an AWS account is 12 digits"),
    ] {
        let found =
            faults(&reading("https://iam.amazonaws.com", json!({ "provider": "aws", "project": project })));
        assert!(found.starts_with("http.cloud.project") && found.contains(cause), "{found}");
    }
}

#[test]
fn a_cloud_operation_has_neither_a_preview_nor_credentials_of_its_own() {
    let found = faults(&edited(json!({
        "/origins/0/url": "https://run.googleapis.com",
        "/operations/0/http/cloud": { "provider": "gcp", "project": "shop" },
    })));
    assert!(found.contains("http.preview: a preview is taken before the gate"), "{found}");
    assert!(found.contains("remove the header Authorization"), "{found}");
}

#[test]
fn what_aws_would_misread_is_refused() {
    for (run, cause) in [
        (json!({ "path": "/", "query": { "Action": "{{ target.id }}" } }), "the action must be fixed"),
        (
            json!({ "path": "/", "headers": { "X-Amz-Target": "S.{{ target.id }}" } }),
            "the action must be fixed",
        ),
        (json!({ "path": "/bucket/day=1" }), "must be percent-encoded"),
    ] {
        let mut catalog =
            reading("https://s3.eu-west-1.amazonaws.com", json!({ "provider": "aws", "project": ACCOUNT }));
        catalog.operations[1].http.as_mut().unwrap().run = from_value(run).unwrap();
        assert!(faults(&catalog).contains(cause), "{}", faults(&catalog));
    }
}

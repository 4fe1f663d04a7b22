//! moto, and what an account's owner can do to it behind the provider's back.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
};

use aws_config::SdkConfig;
use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use mnemose_providers::Aws;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::installation::CLIENT;

pub const ACCOUNT: &str = "123456789012";
pub const ROLE: (&str, &str) = ("RoleName", "mnemose-staging");
pub const READ_ALL: &str =
    r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}"#;
pub const TRUST_ALL: &str = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"sts:AssumeRole"}]}"#;

pub struct Moto {
    pub url: String,
    process: Child,
    _home: TempDir,
}

pub fn policy(name: &str) -> String {
    format!("arn:aws:iam::{ACCOUNT}:policy/{name}")
}

/// The text of every element of that name.
pub fn texts(xml: &str, name: &str) -> Vec<String> {
    let (open, close) = (format!("<{name}>"), format!("</{name}>"));
    xml.split(&open).skip(1).map(|rest| rest.split(&close).next().unwrap().into()).collect()
}

pub fn aws_at(url: &str) -> Aws {
    let keys = Credentials::new("testing", "the-secret-key", Some("the-session-token".into()), None, "test");
    let config = SdkConfig::builder().credentials_provider(SharedCredentialsProvider::new(keys));
    Aws::configured(config.endpoint_url(url).build())
}

impl Moto {
    /// With three managed policies, named `a`, `b` and `c`.
    pub async fn start() -> Self {
        let home = TempDir::new().unwrap();
        let mut server = Command::new("moto_server");
        server
            .args(["-H", "127.0.0.1", "-p", "0"])
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        server.env("HOME", home.path()).env("AWS_EC2_METADATA_DISABLED", "true");
        let spawned = server.stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut process = spawned.expect("moto_server on PATH, as `npm test -- providers` puts it");
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let port = log.find_map(|line| Some(line.split_once("Running on http://127.0.0.1:")?.1.to_owned()));
        thread::spawn(move || log.count());
        let moto = Self { url: format!("http://127.0.0.1:{}", port.unwrap().trim()), process, _home: home };
        moto.reset().await;
        moto
    }

    pub async fn reset(&self) {
        CLIENT.post(format!("{}/moto-api/reset", self.url)).send().await.unwrap().error_for_status().unwrap();
        for name in ["a", "b", "c"] {
            self.iam("CreatePolicy", &[("PolicyName", name), ("PolicyDocument", READ_ALL)]).await;
        }
    }

    pub async fn iam(&self, action: &str, parameters: &[(&str, &str)]) -> String {
        // moto reads the service from this header, and checks no signature.
        let scope = "AWS4-HMAC-SHA256 Credential=owner/20270101/us-east-1/iam/aws4_request, Signature=0";
        let form = [&[("Action", action), ("Version", "2010-05-08")], parameters].concat();
        let reply = CLIENT.post(&self.url).header("authorization", scope).form(&form).send().await.unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{action}: {text}");
        text
    }

    /// Widens the role in every way that it can be.
    pub async fn widen_role(&self) {
        self.iam("UpdateAssumeRolePolicy", &[ROLE, ("PolicyDocument", TRUST_ALL)]).await;
        self.iam("UpdateRole", &[ROLE, ("Description", "<mine> & yours"), ("MaxSessionDuration", "43200")])
            .await;
        self.iam("AttachRolePolicy", &[ROLE, ("PolicyArn", &policy("c"))]).await;
        self.iam("PutRolePolicy", &[ROLE, ("PolicyName", "extra"), ("PolicyDocument", READ_ALL)]).await;
    }

    /// The roles and the OIDC providers.
    pub async fn outline(&self) -> Value {
        let roles = self.iam("GetAccountAuthorizationDetails", &[("Filter.member.1", "Role")]).await;
        let parse =
            |text: &String| serde_json::from_str(&percent_decode_str(text).decode_utf8().unwrap()).unwrap();
        json!({
            "providers": texts(&self.iam("ListOpenIDConnectProviders", &[]).await, "Arn"),
            "roles": texts(&roles, "RoleName"),
            "trust": texts(&roles, "AssumeRolePolicyDocument").iter().map(parse).collect::<Vec<Value>>(),
            "policies": texts(&roles, "PolicyName"),
            "tags": texts(&roles, "Value"),
        })
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

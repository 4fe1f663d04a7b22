use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::account::found;
use crate::{Account, Error, Method, Request, Result};

pub const NOT_ENABLED: &[u32] = &[9999];

#[derive(Debug, Clone, Deserialize)]
pub struct Policy {
    pub id: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub decision: String,
    #[serde(default)]
    pub include: Vec<Value>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Application {
    pub id: String,
    pub aud: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub domain: String,
    #[serde(default)]
    pub policies: Vec<Policy>,
}

impl Policy {
    /// Whom the policy names: an email address or `@domain` for each such rule, and any other rule
    /// as its JSON.
    pub fn subjects(&self) -> Vec<String> {
        let subject =
            |rule: &Value| match (rule["email"]["email"].as_str(), rule["email_domain"]["domain"].as_str()) {
                (Some(email), _) => email.to_owned(),
                (_, Some(domain)) => format!("@{domain}"),
                _ => rule.to_string(),
            };
        self.include.iter().map(subject).collect()
    }
}

fn policy_body(name: &str, emails: &[String]) -> Value {
    let rule = |email: &String| match email.strip_prefix('@') {
        Some(domain) => json!({ "email_domain": { "domain": domain } }),
        None => json!({ "email": { "email": email } }),
    };
    json!({ "name": name, "decision": "allow", "include": emails.iter().map(rule).collect::<Vec<_>>() })
}

fn application_body(name: &str, domain: &str, policy: &str) -> Value {
    json!({ "type": "self_hosted", "name": name, "domain": domain, "policies": [{ "id": policy, "precedence": 1 }] })
}

impl Account {
    /// The host that signs this account's Access tokens, such as `team.cloudflareaccess.com`.
    pub async fn team_domain(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Organization {
            auth_domain: String,
        }
        Ok(self.call::<Organization>(Request::get(self.path("access/organizations"))).await?.auth_domain)
    }

    /// A PUT replaces the whole object, so protections that someone added, such as a second factor,
    /// are read first and sent back.
    async fn amend(&self, path: String, ours: Value) -> Result<()> {
        const READ_ONLY: [&str; 7] =
            ["id", "uid", "aud", "app_count", "reusable", "created_at", "updated_at"];
        let mut object: Map<String, Value> = self.call(Request::get(path.clone())).await?;
        object.retain(|name, value| !READ_ONLY.contains(&name.as_str()) && !value.is_null());
        object.extend(ours.as_object().cloned().unwrap_or_default());
        self.perform(Request::json(Method::PUT, path, &object.into())).await
    }

    pub async fn access_policies(&self) -> Result<Vec<Policy>> {
        self.every_page(Request::get(self.path("access/policies"))).await
    }

    pub async fn create_access_policy(&self, name: &str, emails: &[String]) -> Result<Policy> {
        let request = Request::json(Method::POST, self.path("access/policies"), &policy_body(name, emails));
        let find = async || Ok(self.access_policies().await?.into_iter().find(|policy| policy.name == name));
        self.create(request, find).await
    }

    pub async fn update_access_policy(&self, id: &str, name: &str, emails: &[String]) -> Result<()> {
        let path = self.path(format_args!("access/policies/{id}"));
        self.amend(path, policy_body(name, emails)).await
    }

    pub async fn delete_access_policy(&self, id: &str) -> Result<()> {
        let request = Request::delete(self.path(format_args!("access/policies/{id}")));
        found(self.perform(request).await, Error::is_api_404).map(drop)
    }

    pub async fn access_applications(&self) -> Result<Vec<Application>> {
        self.every_page(Request::get(self.path("access/apps"))).await
    }

    pub async fn create_access_application(
        &self,
        name: &str,
        domain: &str,
        policy: &str,
    ) -> Result<Application> {
        let request =
            Request::json(Method::POST, self.path("access/apps"), &application_body(name, domain, policy));
        let find = async || {
            Ok(self
                .access_applications()
                .await?
                .into_iter()
                .find(|app| app.name == name && app.domain == domain))
        };
        self.create(request, find).await
    }

    pub async fn update_access_application(
        &self,
        id: &str,
        name: &str,
        domain: &str,
        policy: &str,
    ) -> Result<()> {
        let path = self.path(format_args!("access/apps/{id}"));
        self.amend(path, application_body(name, domain, policy)).await
    }

    pub async fn delete_access_application(&self, id: &str) -> Result<()> {
        let request = Request::delete(self.path(format_args!("access/apps/{id}")));
        found(self.perform(request).await, |error| error.has_code(&[11021]) || error.is_api_404()).map(drop)
    }
}

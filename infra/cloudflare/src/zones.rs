use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::account::found;
use crate::{Account, Error, Method, Request, Result};

#[derive(Debug, Clone, Deserialize)]
pub struct Zone {
    pub name: String,
    pub status: String,
    pub account: Owner,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Owner {
    pub id: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct DnsRecord {
    pub id: String,
    #[serde(flatten)]
    pub entry: DnsEntry,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DnsEntry {
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    #[serde(default)]
    pub content: String,
    #[serde(default)]
    pub proxied: bool,
    pub comment: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Route {
    pub id: String,
    pub pattern: String,
    pub script: Option<String>,
}

impl DnsEntry {
    fn body(&self) -> serde_json::Value {
        const AUTOMATIC: u32 = 1;
        let mut body = json!(self);
        body["ttl"] = json!(AUTOMATIC);
        body
    }
}

impl Account {
    pub async fn zone(&self, zone: &str) -> Result<Zone> {
        self.call(Request::get(format!("/zones/{zone}"))).await
    }

    /// The records that say where a hostname leads. Its mail and text records are left out.
    pub async fn address_records(&self, zone: &str, hostname: &str) -> Result<Vec<DnsRecord>> {
        let request = Request::get(format!("/zones/{zone}/dns_records")).query("name", hostname);
        let mut records: Vec<DnsRecord> = self.every_page(request).await?;
        records.retain(|DnsRecord { entry, .. }| {
            entry.name.eq_ignore_ascii_case(hostname) && ["A", "AAAA", "CNAME"].contains(&entry.kind.as_str())
        });
        Ok(records)
    }

    pub async fn create_dns_record(&self, zone: &str, entry: &DnsEntry) -> Result<DnsRecord> {
        let request = Request::json(Method::POST, format!("/zones/{zone}/dns_records"), &entry.body());
        let find = async || {
            Ok(self
                .address_records(zone, &entry.name)
                .await?
                .into_iter()
                .find(|record| record.entry == *entry))
        };
        self.create(request, find).await
    }

    pub async fn update_dns_record(&self, zone: &str, id: &str, entry: &DnsEntry) -> Result<()> {
        self.perform(Request::json(Method::PUT, format!("/zones/{zone}/dns_records/{id}"), &entry.body()))
            .await
    }

    pub async fn delete_dns_record(&self, zone: &str, id: &str) -> Result<()> {
        let request = Request::delete(format!("/zones/{zone}/dns_records/{id}"));
        found(self.perform(request).await, |error| error.has_code(&[81044])).map(drop)
    }

    pub async fn routes(&self, zone: &str) -> Result<Vec<Route>> {
        self.call(Request::get(format!("/zones/{zone}/workers/routes"))).await
    }

    /// Gives the new route's id.
    pub async fn create_route(&self, zone: &str, pattern: &str, worker: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Created {
            id: String,
        }
        let body = json!({ "pattern": pattern, "script": worker });
        let find = async || {
            let mut routes = self.routes(zone).await?.into_iter();
            let ours =
                routes.find(|route| route.pattern == pattern && route.script.as_deref() == Some(worker));
            Ok(ours.map(|route| Created { id: route.id }))
        };
        Ok(self
            .create(Request::json(Method::POST, format!("/zones/{zone}/workers/routes"), &body), find)
            .await?
            .id)
    }

    pub async fn update_route(&self, zone: &str, id: &str, pattern: &str, worker: &str) -> Result<()> {
        let body = json!({ "pattern": pattern, "script": worker });
        self.perform(Request::json(Method::PUT, format!("/zones/{zone}/workers/routes/{id}"), &body)).await
    }

    pub async fn delete_route(&self, zone: &str, id: &str) -> Result<()> {
        let request = Request::delete(format!("/zones/{zone}/workers/routes/{id}"));
        found(self.perform(request).await, |error: &Error| error.has_code(&[10009]) || error.is_api_404())
            .map(drop)
    }
}

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::account::{codes, found};
use crate::transport::segment;
use crate::{Account, Body, Method, Page, Request, Result};

const MISSING_NAMESPACE: &[u32] = &[10013];
const MISSING_KEY: &[u32] = &[10009];

#[derive(Debug, Clone, Deserialize)]
pub struct Namespace {
    pub id: String,
    pub title: String,
}

/// What a key carries besides its value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attributes {
    /// In seconds since the Unix epoch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Value>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Key {
    pub name: String,
    #[serde(flatten)]
    pub attributes: Attributes,
}

#[derive(Deserialize)]
struct BulkOutcome {
    unsuccessful_keys: Option<Vec<String>>,
}

impl Account {
    pub async fn namespaces(&self) -> Result<Vec<Namespace>> {
        self.every_page(Request::get(self.path("storage/kv/namespaces")).query("per_page", 100)).await
    }

    pub async fn create_namespace(&self, title: &str) -> Result<Namespace> {
        let request =
            Request::json(Method::POST, self.path("storage/kv/namespaces"), &json!({ "title": title }));
        let find =
            async || Ok(self.namespaces().await?.into_iter().find(|namespace| namespace.title == title));
        self.create(request, find).await
    }

    pub async fn delete_namespace(&self, id: &str) -> Result<()> {
        let request = Request::delete(self.path(format_args!("storage/kv/namespaces/{id}")));
        found(self.perform(request).await, codes(MISSING_NAMESPACE)).map(drop)
    }

    pub async fn value(&self, namespace: &str, key: &str) -> Result<Option<Vec<u8>>> {
        found(self.download(Request::get(self.value_path(namespace, key))).await, codes(MISSING_KEY))
    }

    pub async fn put_value(&self, namespace: &str, key: &str, value: &str) -> Result<()> {
        let body = Body { content_type: "text/plain".into(), bytes: value.into() };
        self.perform(Request::with_body(Method::PUT, self.value_path(namespace, key), body)).await
    }

    pub async fn keys(&self, namespace: &str, cursor: Option<&str>) -> Result<Page<Vec<Key>>> {
        let request = Request::get(self.path(format_args!("storage/kv/namespaces/{namespace}/keys")));
        self.page_after(request.query("limit", 1000), cursor).await
    }

    /// Writes up to 10,000 values and 100 MB. It can succeed partly, and gives the keys left unwritten.
    pub async fn put_values(&self, namespace: &str, values: &[(Key, Vec<u8>)]) -> Result<Vec<String>> {
        let pairs = values.iter().map(|(key, value)| {
            let mut pair = json!(key.attributes);
            pair["key"] = json!(key.name);
            pair["value"] = json!(BASE64_STANDARD.encode(value));
            pair["base64"] = json!(true);
            pair
        });
        let path = self.path(format_args!("storage/kv/namespaces/{namespace}/bulk"));
        self.bulk(Request::json(Method::PUT, path, &pairs.collect())).await
    }

    /// Deletes up to 10,000 keys. It can succeed partly, and gives the keys that remain.
    pub async fn delete_values(&self, namespace: &str, keys: &[String]) -> Result<Vec<String>> {
        let path = self.path(format_args!("storage/kv/namespaces/{namespace}/bulk/delete"));
        self.bulk(Request::json(Method::POST, path, &json!(keys)).idempotent()).await
    }

    async fn bulk(&self, request: Request) -> Result<Vec<String>> {
        let outcome: Option<BulkOutcome> = self.call(request).await?;
        Ok(outcome.and_then(|outcome| outcome.unsuccessful_keys).unwrap_or_default())
    }

    fn value_path(&self, namespace: &str, key: &str) -> String {
        self.path(format_args!("storage/kv/namespaces/{namespace}/values/{}", segment(key)))
    }
}

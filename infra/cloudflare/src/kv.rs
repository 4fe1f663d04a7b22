use serde::Deserialize;
use serde_json::json;

use crate::account::{codes, found};
use crate::transport::segment;
use crate::{Account, Body, Method, Request, Result};

const MISSING_NAMESPACE: &[u32] = &[10013];
const MISSING_KEY: &[u32] = &[10009];

#[derive(Debug, Clone, Deserialize)]
pub struct Namespace {
    pub id: String,
    pub title: String,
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

    fn value_path(&self, namespace: &str, key: &str) -> String {
        self.path(format_args!("storage/kv/namespaces/{namespace}/values/{}", segment(key)))
    }
}

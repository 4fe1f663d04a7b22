use serde::Deserialize;
use serde_json::json;

use crate::account::{codes, found};
use crate::{Account, Method, Request, Result};

pub(crate) const MISSING_BUCKET: &[u32] = &[10006];
pub const ALREADY_EXISTS: &[u32] = &[10004];
pub const NOT_ENABLED: &[u32] = &[10042];

#[derive(Debug, Clone, Deserialize)]
pub struct Bucket {
    pub name: String,
    /// Buckets have no id, so this is what tells one from an earlier bucket of the same name.
    pub creation_date: String,
}

impl Account {
    pub async fn bucket(&self, name: &str) -> Result<Option<Bucket>> {
        found(
            self.call(Request::get(self.path(format_args!("r2/buckets/{name}")))).await,
            codes(MISSING_BUCKET),
        )
    }

    pub async fn create_bucket(&self, name: &str, location_hint: Option<&str>) -> Result<Bucket> {
        let body = match location_hint {
            Some(hint) => json!({ "name": name, "locationHint": hint }),
            None => json!({ "name": name }),
        };
        self.create(Request::json(Method::POST, self.path("r2/buckets"), &body), async || {
            self.bucket(name).await
        })
        .await
    }

    /// Cloudflare refuses while the bucket holds objects.
    pub async fn delete_bucket(&self, name: &str) -> Result<()> {
        let request = Request::delete(self.path(format_args!("r2/buckets/{name}")));
        found(self.perform(request).await, codes(MISSING_BUCKET)).map(drop)
    }
}

//! R2 and KV.

use async_trait::async_trait;
use jiff::SignedDuration;
use mnemose_store::{Bucket, Namespace, ServiceError};

use crate::binding::Binding;

#[async_trait(?Send)]
impl Bucket for Binding {
    async fn put(&self, key: &str, content: Vec<u8>) -> Result<(), ServiceError> {
        self.call(async { self.env.bucket(self.name)?.put(key, content).execute().await.map(drop) }).await
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ServiceError> {
        self.call(async {
            let object = self.env.bucket(self.name)?.get(key).execute().await?;
            match object.as_ref().and_then(worker::Object::body) {
                Some(body) => body.bytes().await.map(Some),
                None => Ok(None),
            }
        })
        .await
    }

    async fn delete(&self, key: &str) -> Result<(), ServiceError> {
        self.call(async { self.env.bucket(self.name)?.delete(key).await }).await
    }
}

#[async_trait(?Send)]
impl Namespace for Binding {
    async fn get(&self, key: &str) -> Result<Option<String>, ServiceError> {
        self.call(async { Ok(self.env.kv(self.name)?.get(key).text().await?) }).await
    }

    async fn put(
        &self,
        key: &str,
        value: &str,
        lifetime: Option<SignedDuration>,
    ) -> Result<(), ServiceError> {
        self.call(async {
            let put = self.env.kv(self.name)?.put(key, value)?;
            match lifetime {
                Some(lifetime) => Ok(put.expiration_ttl(lifetime.as_secs().unsigned_abs()).execute().await?),
                None => Ok(put.execute().await?),
            }
        })
        .await
    }
}

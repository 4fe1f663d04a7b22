//! R2's objects, which backups reach through one client and the state through another.

use async_trait::async_trait;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use mnemose_cloudflare::s3::{Object, Objects};
use mnemose_cloudflare::{Failure, Page};
use mnemose_installer::state::StateStore;
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    ObjectStoreExt, PutMode, PutMultipartOptions, PutOptions, PutPayload, PutResult,
};

use super::wire::Mishap;
use super::{ACCOUNT, Channel, Cloud, Collection, Refusal, Reply, Wire};

type Bucket = std::collections::BTreeMap<String, Object>;

impl Cloud {
    pub fn put_object(&mut self, bucket: &str, key: &str, bytes: &[u8]) -> Reply<()> {
        self.bucket(bucket)?.insert(key.into(), Object { bytes: bytes.into(), headers: Default::default() });
        Ok(())
    }

    fn bucket(&mut self, name: &str) -> Reply<&mut Bucket> {
        self.objects.get_mut(name).ok_or_else(|| Collection::Bucket.missing())
    }
}

impl Wire {
    /// The state where it lies by default, in a bucket that the installer itself must create.
    pub fn state_store(&self, environment: &str) -> StateStore {
        let name = format!("mnemose-state-{environment}");
        let bucket = StateBucket { wire: self.clone(), name: name.clone() };
        StateStore::new(std::sync::Arc::new(bucket), Path::from_iter([ACCOUNT, environment]), Some(name))
    }

    async fn s3<T>(
        &self,
        method: &str,
        bucket: &str,
        effect: impl Fn(&mut Bucket) -> T,
    ) -> mnemose_cloudflare::Result<T> {
        let call = format!("{method} {bucket}");
        let outcome =
            self.carry(Channel::S3, call.clone(), method != "GET", |cloud| cloud.bucket(bucket).map(&effect));
        let failure = match outcome.await {
            Ok(value) => return Ok(value),
            Err(Mishap::Refused(Refusal { status, code, message })) => {
                Failure::Refused { status, codes: vec![code], message, retry_after: None }
            }
            Err(silence) => Failure::NoReply(silence.to_string()),
        };
        Err(mnemose_cloudflare::Error { call, failure })
    }
}

#[async_trait(?Send)]
impl Objects for Wire {
    async fn list(
        &self,
        bucket: &str,
        cursor: Option<&str>,
    ) -> mnemose_cloudflare::Result<Page<Vec<String>>> {
        let size = self.cloud().page_size;
        self.s3("GET", bucket, |objects| {
            let mut keys = objects.keys().filter(|key| Some(key.as_str()) > cursor).cloned();
            let items: Vec<_> = keys.by_ref().take(size).collect();
            Page { next: keys.next().and(items.last().cloned()), items }
        })
        .await
    }

    async fn get(&self, bucket: &str, key: &str) -> mnemose_cloudflare::Result<Option<Object>> {
        self.s3("GET", bucket, |objects| objects.get(key).cloned()).await
    }

    async fn put(&self, bucket: &str, key: &str, object: &Object) -> mnemose_cloudflare::Result<()> {
        self.s3("PUT", bucket, |objects| drop(objects.insert(key.into(), object.clone()))).await
    }

    async fn delete(&self, bucket: &str, keys: &[String]) -> mnemose_cloudflare::Result<()> {
        self.s3("DELETE", bucket, |objects| objects.retain(|key, _| !keys.contains(key))).await
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{name}")]
struct StateBucket {
    wire: Wire,
    name: String,
}

impl StateBucket {
    async fn call<T>(
        &self,
        method: &str,
        path: &Path,
        effect: impl Fn(&mut Bucket) -> T,
    ) -> Result<T, Error> {
        let label = format!("{method} {path}");
        let outcome =
            self.wire.carry(Channel::State, label, method != "GET", |it| it.bucket(&self.name).map(&effect));
        outcome.await.map_err(|mishap| Error::Generic { store: "S3", source: mishap.into() })
    }
}

#[async_trait]
impl ObjectStore for StateBucket {
    async fn put_opts(
        &self,
        path: &Path,
        payload: PutPayload,
        options: PutOptions,
    ) -> Result<PutResult, Error> {
        let object = Object { bytes: payload.as_ref().concat(), headers: Default::default() };
        let putting = self.call("PUT", path, |objects| {
            if options.mode == PutMode::Create && objects.contains_key(path.as_ref()) {
                return Err(Error::AlreadyExists { path: path.to_string(), source: "HTTP 412".into() });
            }
            objects.insert(path.to_string(), object.clone());
            Ok(PutResult { e_tag: None, version: None, extensions: Default::default() })
        });
        putting.await?
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult, Error> {
        let reply = InMemory::new();
        if let Some(object) = self.call("GET", path, |objects| objects.get(path.as_ref()).cloned()).await? {
            reply.put(path, object.bytes.into()).await?;
        }
        reply.get_opts(path, options).await
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, Result<Path, Error>>,
    ) -> BoxStream<'static, Result<Path, Error>> {
        let bucket = self.clone();
        let delete = move |path: Path| {
            let bucket = bucket.clone();
            async move {
                bucket
                    .call("DELETE", &path, |objects| objects.remove(path.as_ref()))
                    .await
                    .map(|_| path.clone())
            }
        };
        paths.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta, Error>> {
        let (bucket, prefix) = (self.clone(), prefix.cloned().unwrap_or_default());
        let listing = async move {
            let describe = |(key, object): (&String, &Object)| ObjectMeta {
                location: key.as_str().into(),
                last_modified: Default::default(),
                size: object.bytes.len() as u64,
                e_tag: None,
                version: None,
            };
            let mut found: Vec<_> =
                bucket.call("GET", &prefix, |it| it.iter().map(describe).collect()).await?;
            found.retain(|object| object.location.prefix_matches(&prefix));
            Ok::<_, Error>(stream::iter(found).map(Ok))
        };
        stream::once(listing).try_flatten().boxed()
    }

    async fn put_multipart_opts(
        &self,
        _: &Path,
        _: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>, Error> {
        panic!("the state is never uploaded in parts")
    }

    async fn list_with_delimiter(&self, _: Option<&Path>) -> Result<ListResult, Error> {
        panic!("the state is never listed by folder")
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<(), Error> {
        panic!("the state is never copied")
    }
}

//! R2's objects, through its S3 API. The REST API allows only four calls a second.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{HeaderMap, RETRY_AFTER};
use md5::Md5;
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::HttpRequestBody;
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use url::Url;

use crate::account::retried;
use crate::account::{codes, found};
use crate::r2::MISSING_BUCKET;
use crate::transport::{root_cause, segment};
use crate::{Error, Failure, Method, Page, Result};

const MISSING_OBJECT: &[u32] = &[10007];
const KEYS_PER_DELETE: usize = 1000;
const HTTP_METADATA: [&str; 6] = [
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-type",
    "expires",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Object {
    pub bytes: Vec<u8>,
    /// Its HTTP metadata, such as `content-type`, and its custom metadata as `x-amz-meta-*`.
    pub headers: BTreeMap<String, String>,
}

/// A call on a bucket that does not exist fails with R2's code 10006.
#[async_trait(?Send)]
pub trait Objects {
    async fn list(&self, bucket: &str, cursor: Option<&str>) -> Result<Page<Vec<String>>>;
    async fn get(&self, bucket: &str, key: &str) -> Result<Option<Object>>;
    async fn put(&self, bucket: &str, key: &str, object: &Object) -> Result<()>;
    async fn delete(&self, bucket: &str, keys: &[String]) -> Result<()>;
}

/// Deletes every object. A bucket that is gone counts as empty.
pub async fn empty(objects: &dyn Objects, bucket: &str) -> Result<()> {
    let delete_all = async {
        let mut cursor = None;
        loop {
            let page = objects.list(bucket, cursor.as_deref()).await?;
            if !page.items.is_empty() {
                objects.delete(bucket, &page.items).await?;
            }
            let Some(next) = page.next else { return Ok(()) };
            cursor = Some(next);
        }
    };
    found(delete_all.await, codes(MISSING_BUCKET)).map(drop)
}

pub struct S3Objects {
    http: reqwest::Client,
    endpoint: Url,
    credential: AwsCredential,
}

struct Reply {
    headers: HeaderMap,
    body: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    #[serde(default)]
    contents: Vec<Listed>,
    is_truncated: bool,
    next_continuation_token: Option<String>,
    encoding_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    key: String,
}

#[derive(Deserialize)]
struct Deletion {
    #[serde(default, rename = "Error")]
    errors: Vec<Refusal>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Refusal {
    code: String,
    #[serde(default)]
    message: String,
}

type Outcome<T> = std::result::Result<T, Failure>;

impl S3Objects {
    /// R2 takes an API token's id as the access key, and the digest of its value as the secret.
    pub fn new(http: reqwest::Client, endpoint: Url, token_id: &str, token: &SecretString) -> Self {
        let secret_key = hex::encode(Sha256::digest(token.expose_secret()));
        Self {
            http,
            endpoint,
            credential: AwsCredential { key_id: token_id.into(), secret_key, token: None },
        }
    }

    /// Every call that is made here may be repeated.
    async fn exchange<T>(
        &self,
        method: Method,
        target: &str,
        object: &Object,
        read: impl Fn(Reply) -> Outcome<T>,
    ) -> Result<T> {
        let attempt = || async {
            let outcome = self.send(&method, target, object).await.and_then(&read);
            outcome.map_err(|failure| Error { call: format!("{method} {target}"), failure })
        };
        retried(attempt, true).await
    }

    async fn send(&self, method: &Method, target: &str, object: &Object) -> Outcome<Reply> {
        let url = format!("{}{target}", self.endpoint.as_str().trim_end_matches('/'));
        let mut request = self.http.request(method.clone(), &url).headers(self.sign(method, &url, object)?);
        if matches!(*method, Method::PUT | Method::POST) {
            request = request.header("content-length", object.bytes.len()).body(object.bytes.clone());
        }
        let response = request.send().await.map_err(no_reply)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = Vec::from(response.bytes().await.map_err(no_reply)?);
        if status.is_success() {
            return Ok(Reply { headers, body });
        }
        let status = status.as_u16();
        let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after = seconds.map(Duration::from_secs);
        Err(match quick_xml::de::from_reader::<_, Refusal>(body.as_slice()) {
            Ok(refusal) => refusal.into_failure(status, retry_after),
            Err(cause) => Failure::Unreadable { status, cause: cause.to_string(), retry_after },
        })
    }

    /// The signature covers the body's digest, so R2 refuses a body that changed on the way.
    fn sign(&self, method: &Method, url: &str, object: &Object) -> Outcome<HeaderMap> {
        let mut request = http::Request::builder().method(method).uri(url);
        for (name, value) in &object.headers {
            request = request.header(name, value.as_bytes());
        }
        let mut request = request.body(HttpRequestBody::empty()).map_err(unsendable)?;
        AwsAuthorizer::new(&self.credential, "s3", "auto")
            .try_authorize(&mut request, Some(&Sha256::digest(&object.bytes)))
            .map_err(unsendable)?;
        Ok(request.into_parts().0.headers)
    }
}

#[async_trait(?Send)]
impl Objects for S3Objects {
    async fn list(&self, bucket: &str, cursor: Option<&str>) -> Result<Page<Vec<String>>> {
        let after =
            cursor.map(|cursor| format!("&continuation-token={}", escaped(cursor))).unwrap_or_default();
        let target = format!("/{}?list-type=2&encoding-type=url{after}", segment(bucket));
        self.exchange(Method::GET, &target, &Object::default(), |reply| reply.xml::<Listing>()?.into_page())
            .await
    }

    async fn get(&self, bucket: &str, key: &str) -> Result<Option<Object>> {
        let (path, nothing) = (object_path(bucket, key)?, Object::default());
        found(self.exchange(Method::GET, &path, &nothing, Reply::into_object).await, codes(MISSING_OBJECT))
    }

    async fn put(&self, bucket: &str, key: &str, object: &Object) -> Result<()> {
        self.exchange(Method::PUT, &object_path(bucket, key)?, object, |_| Ok(())).await
    }

    async fn delete(&self, bucket: &str, keys: &[String]) -> Result<()> {
        // XML cannot hold control characters, and a parser that trims white space would see another key.
        let is_unfit = |key: &&String| key.contains(char::is_control) || key.trim() != *key;
        let (singly, in_bulk): (Vec<_>, Vec<_>) = keys.iter().partition(is_unfit);
        for key in singly {
            self.exchange(Method::DELETE, &object_path(bucket, key)?, &Object::default(), |_| Ok(())).await?;
        }
        for keys in in_bulk.chunks(KEYS_PER_DELETE) {
            let element =
                |key: &&String| format!("<Object><Key>{}</Key></Object>", quick_xml::escape::escape(*key));
            let body = format!(
                "<Delete><Quiet>true</Quiet>{}</Delete>",
                keys.iter().map(element).collect::<String>()
            );
            let headers = [("content-md5".into(), BASE64_STANDARD.encode(Md5::digest(&body)))].into();
            // A key that R2 failed to delete is reported in a successful reply.
            let read = |reply: Reply| match reply.xml::<Deletion>()?.errors.pop() {
                Some(refusal) if refusal.code == "InternalError" => Err(refusal.into_failure(500, None)),
                Some(refusal) => Err(refusal.into_failure(200, None)),
                None => Ok(()),
            };
            let target = format!("/{}?delete", segment(bucket));
            self.exchange(Method::POST, &target, &Object { bytes: body.into(), headers }, read).await?;
        }
        Ok(())
    }
}

impl Reply {
    fn xml<T: DeserializeOwned>(&self) -> Outcome<T> {
        quick_xml::de::from_reader(self.body.as_slice()).map_err(unreadable)
    }

    fn into_object(self) -> Outcome<Object> {
        let mut headers = BTreeMap::new();
        for (name, value) in &self.headers {
            if HTTP_METADATA.contains(&name.as_str()) || name.as_str().starts_with("x-amz-meta-") {
                headers
                    .insert(name.to_string(), str::from_utf8(value.as_bytes()).map_err(unreadable)?.into());
            }
        }
        Ok(Object { bytes: self.body, headers })
    }
}

impl Listing {
    fn into_page(self) -> Outcome<Page<Vec<String>>> {
        let next = self.next_continuation_token.filter(|token| self.is_truncated && !token.is_empty());
        if self.is_truncated && next.is_none() {
            return Err(unreadable("the list is cut short and has no continuation token"));
        }
        let decode = |Listed { key }| match self.encoding_type.as_deref() {
            // S3 encodes keys as forms do, with `+` for a space.
            Some("url") => {
                Ok(percent_decode_str(&key.replace('+', " ")).decode_utf8().map_err(unreadable)?.into())
            }
            _ => Ok(key),
        };
        Ok(Page { items: self.contents.into_iter().map(decode).collect::<Outcome<_>>()?, next })
    }
}

impl Refusal {
    fn into_failure(self, status: u16, retry_after: Option<Duration>) -> Failure {
        let codes = match self.code.as_str() {
            "NoSuchBucket" => MISSING_BUCKET,
            "NoSuchKey" => MISSING_OBJECT,
            _ => &[],
        };
        let message = format!("{}: {}", self.code, self.message);
        Failure::Refused { status, codes: codes.into(), message, retry_after }
    }
}

/// A URL resolves the segments `.` and `..`, so a key that has them would name another object or bucket.
fn object_path(bucket: &str, key: &str) -> Result<String> {
    if key.is_empty() || key.split('/').any(|part| matches!(part, "." | "..")) {
        let call = format!("addressing {key:?} in the bucket {bucket}");
        return Err(Error {
            call,
            failure: unsendable("no URL can name that key; rename or delete the object"),
        });
    }
    Ok(format!("/{}/{}", segment(bucket), key.split('/').map(escaped).collect::<Vec<_>>().join("/")))
}

/// Signatures are computed over text in which `~` is not escaped.
fn escaped(text: &str) -> String {
    segment(text).to_string().replace("%7E", "~")
}

fn no_reply(error: reqwest::Error) -> Failure {
    Failure::NoReply(root_cause(error))
}

fn unreadable(cause: impl Display) -> Failure {
    Failure::Unreadable { status: 200, cause: cause.to_string(), retry_after: None }
}

/// A request that cannot be put into HTTP fails as a bad request would, and so is not repeated.
fn unsendable(cause: impl Display) -> Failure {
    Failure::Refused {
        status: 400,
        codes: Vec::new(),
        message: format!("not sent: {cause}"),
        retry_after: None,
    }
}

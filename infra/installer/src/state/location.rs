//! Where the state lives: `PULUMI_BACKEND_URL`, or else an R2 bucket of the account.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mnemose_client::http::require_private;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, RetryConfig};
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use url::Url;

use super::StateStore;
use crate::settings::{Environment, Variables};
use crate::{Error, Problem, Result};

const VARIABLE: &str = "PULUMI_BACKEND_URL";

pub enum Location {
    OwnBucket,
    Folder(PathBuf),
    S3(Box<S3>),
}

pub struct S3 {
    bucket: String,
    prefix: String,
    endpoint: Option<Url>,
    region: String,
    /// `None` for a bucket in the account's R2, whose keys derive from the API token.
    keys: Option<Keys>,
}

struct Keys {
    id: String,
    secret: SecretString,
    session: Option<SecretString>,
}

/// What it takes to reach the account's R2 through its S3 API.
pub struct R2<'a> {
    pub endpoint: Url,
    pub token_id: &'a str,
    pub token: &'a SecretString,
}

impl Location {
    pub fn from_variables(variables: &Variables) -> Result<Self, Problem> {
        let Some(text) = variables.get(VARIABLE) else { return Ok(Self::OwnBucket) };
        if let Some(path) = text.strip_prefix("file://") {
            return folder(&percent_decode_str(path).decode_utf8_lossy()).map(Self::Folder);
        }
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "s3" && url.has_host());
        let url = url.ok_or_else(|| unusable("is neither an s3:// nor a file:// address"))?;
        let option =
            |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let variable = |name| variables.get(name).map(str::to_owned);

        let endpoint =
            option("endpoint").or_else(|| variable("AWS_ENDPOINT_URL")).map(endpoint).transpose()?;
        let is_r2 = endpoint.as_ref().and_then(Url::host_str).is_some_and(|host| {
            variables.get("CLOUDFLARE_ACCOUNT_ID").is_some_and(|account| host == Self::r2_host(account))
        });
        let keys = variable("AWS_ACCESS_KEY_ID").zip(variable("AWS_SECRET_ACCESS_KEY")).filter(|_| !is_r2);
        if keys.is_none() && !is_r2 {
            let cause =
                format!("{VARIABLE} names a bucket outside the account, and there are no keys for it");
            return Err(Problem::new(cause, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"));
        }
        let session = variable("AWS_SESSION_TOKEN").map(Into::into);
        Ok(Self::S3(Box::new(S3 {
            bucket: url.host_str().unwrap_or_default().to_owned(),
            prefix: percent_decode_str(url.path()).decode_utf8_lossy().into_owned(),
            region: option("region").or_else(|| variable("AWS_REGION")).unwrap_or_else(|| "us-east-1".into()),
            endpoint,
            keys: keys.map(|(id, secret)| Keys { id, secret: secret.into(), session }),
        })))
    }

    pub fn r2_host(account_id: &str) -> String {
        format!("{account_id}.r2.cloudflarestorage.com")
    }

    /// Creates nothing.
    pub fn open(self, account_id: &str, environment: &Environment, r2: R2<'_>) -> Result<StateStore> {
        let (objects, prefix, own_bucket): (Arc<dyn ObjectStore>, _, _) = match self {
            // Rooted in the folder, the store can remove what it empties without climbing out of it.
            Self::Folder(folder) if folder.is_dir() => {
                let files = LocalFileSystem::new_with_prefix(folder)?.with_automatic_cleanup(true);
                (Arc::new(files.with_fsync(true)), Path::default(), None)
            }
            Self::Folder(folder) => {
                let folder = std::path::absolute(&folder).map_err(Error::file("find", &folder))?;
                let prefix = Path::from_absolute_path(folder).map_err(object_store::Error::from)?;
                (Arc::new(LocalFileSystem::new().with_fsync(true)), prefix, None)
            }
            Self::OwnBucket => {
                let bucket = environment.name_of("state");
                (r2.bucket(bucket.clone()).connect()?, Path::default(), Some(bucket))
            }
            Self::S3(s3) => {
                let prefix = Path::from(s3.prefix.as_str());
                let s3 = if s3.keys.is_some() { *s3 } else { r2.bucket(s3.bucket) };
                (s3.connect()?, prefix, None)
            }
        };
        Ok(StateStore::new(objects, prefix.join(account_id).join(environment.as_str()), own_bucket))
    }
}

impl R2<'_> {
    fn bucket(self, bucket: String) -> S3 {
        let secret = hex::encode(Sha256::digest(self.token.expose_secret())).into();
        let keys = Some(Keys { id: self.token_id.to_owned(), secret, session: None });
        S3 { bucket, prefix: String::new(), endpoint: Some(self.endpoint), region: "auto".into(), keys }
    }
}

impl S3 {
    fn connect(self) -> Result<Arc<dyn ObjectStore>> {
        // Well within the lease's term, so that a run which cannot renew stops before another starts.
        let retry =
            RetryConfig { max_retries: 5, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() };
        let options = object_store::ClientOptions::new().with_timeout(Duration::from_secs(10));
        let mut builder = AmazonS3Builder::new()
            .with_client_options(options)
            .with_bucket_name(self.bucket)
            .with_region(self.region)
            .with_retry(retry);
        if let Some(endpoint) = &self.endpoint {
            require_private(endpoint)?;
            builder = builder.with_endpoint(endpoint.as_str().trim_end_matches('/')).with_allow_http(true);
        }
        if let Some(Keys { id, secret, session }) = self.keys {
            builder = builder.with_access_key_id(id).with_secret_access_key(secret.expose_secret());
            builder =
                session.into_iter().fold(builder, |builder, token| builder.with_token(token.expose_secret()));
        }
        Ok(Arc::new(builder.build()?))
    }
}

/// Reads `file://~/state` and `file://./state` as Pulumi does.
fn folder(path: &str) -> Result<PathBuf, Problem> {
    match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        _ if path.is_empty() => Err(unusable("names no folder")),
        Some(rest) => {
            let home =
                std::env::home_dir().ok_or_else(|| unusable("uses `~`, and there is no home folder"))?;
            Ok(home.join(rest.trim_start_matches('/')))
        }
        None if path.split('/').any(|part| part == "..") => Err(unusable("has `..` in its path")),
        None => Ok(path.into()),
    }
}

fn endpoint(text: String) -> Result<Url, Problem> {
    let text = if text.contains("://") { text } else { format!("https://{text}") };
    text.parse().map_err(|_| unusable("has an endpoint that is not an address"))
}

fn unusable(fault: &str) -> Problem {
    Problem::new(
        format!("{VARIABLE} {fault}"),
        "use `s3://BUCKET/PREFIX?endpoint=HOST` or `file:///FOLDER`, or unset it to keep the state in R2",
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn locate(url: &str, extra: &[(&str, &str)]) -> Result<Location, Problem> {
        let pairs =
            [(VARIABLE, url), ("CLOUDFLARE_ACCOUNT_ID", "abc")].into_iter().chain(extra.iter().copied());
        let values: BTreeMap<_, _> = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Location::from_variables(&values.into())
    }

    const AWS_KEYS: &[(&str, &str)] = &[("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "secret")];

    #[test]
    fn a_folder_may_be_escaped_or_typed_plainly() {
        for url in ["file:///my%20state", "file:///my state"] {
            assert!(
                matches!(locate(url, &[]), Ok(Location::Folder(path)) if path.as_os_str() == "/my state")
            );
        }
    }

    #[test]
    fn keys_for_aws_are_never_sent_to_the_accounts_r2() {
        let location = locate("s3://mine/ops?endpoint=abc.r2.cloudflarestorage.com", AWS_KEYS);
        assert!(matches!(location, Ok(Location::S3(s3)) if s3.keys.is_none() && s3.prefix == "/ops"));
    }

    #[test]
    fn a_bucket_elsewhere_needs_keys_of_its_own() {
        assert!(locate("s3://mine", &[]).err().unwrap().cause.contains("no keys"));
        assert!(locate("s3://mine", AWS_KEYS).is_ok());
        assert!(locate("https://api.pulumi.com", AWS_KEYS).err().unwrap().cause.contains("neither"));
    }
}

//! Where Google's APIs are, and who calls them.

use std::{cell::OnceCell, collections::BTreeMap, env, time::Duration};

use google_cloud_auth::credentials::{Builder, CacheableResource, Credentials};
use http::{Extensions, HeaderMap};
use url::Url;

use crate::{
    Failure, Result,
    wire::{is_private, root_cause},
};

/// Away from Google, the last place to look, the metadata server, may never answer.
const LONGEST_SEARCH: Duration = Duration::from_secs(30);
pub const SIGN_IN: &str =
    "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Projects,
    Iam,
    Storage,
}

#[derive(Default)]
pub struct Access {
    pub credentials: OnceCell<Result<Credentials>>,
    /// In place of the process's environment.
    pub variables: Option<BTreeMap<String, String>>,
}

impl Access {
    /// The authorization, and the quota project if the credentials name one.
    pub async fn headers(&self) -> Result<HeaderMap> {
        let found = self.credentials.get_or_init(|| {
            Builder::default().build().map_err(|error| unusable(&without_path(&error.to_string())))
        });
        let credentials = found.clone()?;
        match tokio::time::timeout(LONGEST_SEARCH, credentials.headers(Extensions::new())).await {
            Ok(Ok(CacheableResource::New { data, .. })) => Ok(data),
            Ok(Err(error)) => Err(unusable(&format!("{error}: {}", root_cause(&error)))),
            Ok(Ok(CacheableResource::NotModified)) | Err(_) => Err(unusable("no token was given")),
        }
    }

    /// What a path of the service follows, with a slash at its end.
    pub fn endpoint(&self, service: Service) -> Result<String> {
        let (name, version) = match service {
            Service::Projects => ("cloudresourcemanager", "v3"),
            Service::Iam => ("iam", "v1"),
            Service::Storage => ("storage", "storage/v1"),
        };
        let variable = format!("CLOUDSDK_API_ENDPOINT_OVERRIDES_{}", name.to_ascii_uppercase());
        let given = self
            .variables
            .as_ref()
            .map_or_else(|| env::var(&variable).ok(), |all| all.get(&variable).cloned());
        let Some(given) = given.filter(|given| !given.is_empty()) else {
            return Ok(format!("https://{name}.googleapis.com/{version}/"));
        };
        let url = Url::parse(&given).ok().filter(is_private).ok_or_else(|| {
            Failure::new(
                format!("{variable} is neither an https address nor on loopback"),
                "correct it, or unset it",
            )
        })?;
        // For some services, gcloud wants the version in the variable.
        let root = url.as_str().trim_end_matches('/').trim_end_matches(&format!("/{version}"));
        Ok(format!("{root}/{version}/"))
    }
}

/// The variable is for a file's path, but is often given the file's secret contents.
fn without_path(cause: &str) -> String {
    match env::var("GOOGLE_APPLICATION_CREDENTIALS") {
        Ok(path) if !path.is_empty() => cause.replace(&path, "(its name is not shown)"),
        _ => cause.into(),
    }
}

fn unusable(cause: &str) -> Failure {
    let places =
        "GOOGLE_APPLICATION_CREDENTIALS, then gcloud's default credentials, then the metadata server";
    Failure::new(format!("found no working credentials for GCP (the search is {places}): {cause}"), SIGN_IN)
}

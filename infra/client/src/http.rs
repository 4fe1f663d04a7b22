//! The HTTP client that carries credentials, and the rules for where it may carry them.

use std::error::Error;
use std::time::Duration;

use url::{Host, Url};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum HttpError {
    #[error("{0} is not an HTTPS address, so credentials sent there could be read on the way")]
    #[diagnostic(help("use an https:// address; plain HTTP is accepted only on this machine"))]
    NotEncrypted(Url),
    #[error("cannot set up HTTPS: {0}")]
    #[diagnostic(help("install this system's CA certificates"))]
    Tls(String),
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Refuses an address to which credentials would travel in the clear.
pub fn require_private(url: &Url) -> Result<(), HttpError> {
    match url.scheme() {
        "https" => Ok(()),
        "http" if is_loopback(url) => Ok(()),
        _ => Err(HttpError::NotEncrypted(url.clone())),
    }
}

/// A client for one origin. It follows no redirect, and sends nothing for this machine to a proxy.
pub fn client_for(origin: &Url) -> Result<reqwest::Client, HttpError> {
    require_private(origin)?;
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("mnemose/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
        .read_timeout(Duration::from_secs(60));
    if origin.scheme() == "http" {
        builder = builder.no_proxy().tls_certs_only([]);
    }
    builder.build().map_err(|error| HttpError::Tls(root_cause(&error)))
}

/// The innermost error, which alone says what happened.
pub fn root_cause(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |&cause| cause.source()).last().unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_accepted_only_on_this_machine() {
        let accepted = |url: &str| require_private(&url.parse().unwrap()).is_ok();
        for url in ["https://api.example.com", "http://127.0.0.1:8787", "http://localhost", "http://[::1]:1"]
        {
            assert!(accepted(url), "{url}");
        }
        for url in ["http://api.example.com", "http://localhost.example.com", "ftp://127.0.0.1"] {
            assert!(!accepted(url), "{url}");
        }
    }
}

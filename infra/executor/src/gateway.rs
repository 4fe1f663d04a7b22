//! The executor's one call to the gateway.

use std::time::Duration;

use miette::Diagnostic;
use mnemose_client::http::{client_for, root_cause};
use mnemose_domain::executor::{Answer, Call, Envelope, FORMAT, HEARTBEAT, PATH, WAIT};
use mnemose_domain::token::Token;
use url::Url;

use crate::Error;

pub struct Gateway {
    http: reqwest::Client,
    url: Url,
    token: Token,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The call may have had its effect, and may work if repeated.
    #[error("{0}")]
    Passing(String),
    /// The token is revoked, or may not serve an executor.
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Refused(String),
}

impl Gateway {
    pub fn new(mut url: Url, token: Token) -> Result<Self, Error> {
        let http = client_for(&url).map_err(|error| {
            Error::new(error.to_string(), error.help().map(|help| help.to_string()).unwrap_or_default())
        })?;
        url.set_path(PATH);
        Ok(Self { http, url, token })
    }

    pub async fn call(&self, call: Call) -> Result<Answer, Failure> {
        let patience = match call {
            Call::Wait => WAIT.unsigned_abs() * 3,
            Call::Report { .. } => Duration::from_secs(30),
            _ => HEARTBEAT.unsigned_abs() * 2,
        };
        let unreachable = |error: reqwest::Error| {
            Failure::Passing(format!("cannot reach {}: {}", self.url, root_cause(&error)))
        };
        let request = self.http.post(self.url.clone()).bearer_auth(self.token.expose()).timeout(patience);
        let response = request.json(&Envelope { format: FORMAT, call }).send().await.map_err(unreachable)?;
        let status = response.status().as_u16();
        match (status, serde_json::from_slice(&response.bytes().await.map_err(unreachable)?)) {
            (401 | 403, Ok(Answer::Error(cause))) => Err(Failure::Denied(cause)),
            (409 | 429 | 500.., Ok(Answer::Error(cause))) => Err(Failure::Passing(cause)),
            (_, Ok(Answer::Error(cause))) => Err(Failure::Refused(cause)),
            (200, Ok(answer)) => Ok(answer),
            // Only the gateway's own word is final, and not that of a proxy before it.
            _ => {
                Err(Failure::Passing(format!("{} answered HTTP {status}, and not as Mnemose does", self.url)))
            }
        }
    }
}

/// Pauses that double up to a limit.
pub struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self { next: Duration::from_millis(250), longest }
    }

    pub async fn pause(&mut self) {
        let pause = self.next;
        self.next = self.longest.min(pause * 2);
        tokio::time::sleep(pause).await;
    }
}

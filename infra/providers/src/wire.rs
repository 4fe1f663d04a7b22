//! How a provider reaches its cloud.

use std::time::Duration;

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder};
use mnemose_client::http::require_private;
pub(crate) use mnemose_client::http::root_cause;
use url::Url;

use crate::{Failure, Result};

pub type Request = http::Request<Vec<u8>>;
pub type Response = http::Response<Vec<u8>>;

#[async_trait(?Send)]
pub trait Wire {
    /// Sends once, and follows no redirect. An error means that no whole reply arrived.
    async fn send(&self, request: Request) -> std::result::Result<Response, String>;
    /// Between two looks at a long operation, or two tries.
    async fn pause(&self, duration: Duration);
}

/// Whether a request may be sent again when it is not known to have been turned away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeat {
    Harmless,
    Never,
}

/// Its client must follow no redirect.
pub struct Internet(pub reqwest::Client);

#[async_trait(?Send)]
impl Wire for Internet {
    async fn send(&self, request: Request) -> std::result::Result<Response, String> {
        let exchange = async {
            let reply = self.0.execute(request.try_into()?).await?;
            let (status, headers) = (reply.status(), reply.headers().clone());
            let mut response = Response::new(reply.bytes().await?.into());
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            Ok::<_, reqwest::Error>(response)
        };
        exchange.await.map_err(|error| root_cause(&error))
    }

    async fn pause(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

/// Whether credentials sent there are safe from being read on the way.
pub(crate) fn is_private(url: &Url) -> bool {
    require_private(url).is_ok()
}

/// Tries again while `cloud` is busy or, if that is harmless, silent. Gives the last reply, whatever its status.
pub(crate) async fn call(wire: &dyn Wire, cloud: &str, request: Request, repeat: Repeat) -> Result<Response> {
    let first_wait = Duration::from_millis(500);
    let mut waits =
        ExponentialBuilder::new().with_min_delay(first_wait).with_max_times(4).with_jitter().build();
    loop {
        let outcome = wire.send(request.clone()).await;
        let tries_again = match &outcome {
            Ok(reply) if !reply.status().is_server_error() => reply.status() == 429,
            _ => repeat == Repeat::Harmless,
        };
        match waits.next().filter(|_| tries_again) {
            Some(wait) => wire.pause(wait).await,
            None => {
                return outcome.map_err(|cause| {
                    Failure::new(
                        format!("{cloud} did not answer: {cause}"),
                        "check the connection, then try again",
                    )
                });
            }
        }
    }
}

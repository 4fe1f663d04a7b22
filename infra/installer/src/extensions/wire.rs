//! The providers' way to their clouds, under the same rules as the way to Cloudflare.

use std::time::Duration;

use async_trait::async_trait;
use mnemose_client::http::{client_for, require_private};
use mnemose_providers::{Internet, Request, Response, Wire};
use tokio::sync::OnceCell;
use url::Url;

/// A client is made on first use, so that a run with no extension pays for none.
#[derive(Default)]
pub(crate) struct Https {
    encrypted: OnceCell<Internet>,
    loopback: OnceCell<Internet>,
}

#[async_trait(?Send)]
impl Wire for Https {
    async fn send(&self, request: Request) -> Result<Response, String> {
        let url = Url::parse(&request.uri().to_string()).map_err(|error| error.to_string())?;
        require_private(&url).map_err(|error| error.to_string())?;
        let cell = if url.scheme() == "https" { &self.encrypted } else { &self.loopback };
        let client = cell.get_or_try_init(async || client_for(&url).map(Internet)).await;
        client.map_err(|error| error.to_string())?.send(request).await
    }

    async fn pause(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

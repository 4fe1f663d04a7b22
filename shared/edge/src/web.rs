use async_trait::async_trait;
use mnemose_store::{ServiceError, Web};
use worker::{AbortSignal, Fetch, Request, RequestInit, RequestRedirect, web_sys};

const TIME_LIMIT_MS: u32 = 5000;

pub(crate) struct Internet;

#[async_trait(?Send)]
impl Web for Internet {
    async fn get(&self, url: &str) -> Result<String, ServiceError> {
        let fetch = async {
            let request =
                Request::new_with_init(url, RequestInit::new().with_redirect(RequestRedirect::Manual))?;
            let deadline = AbortSignal::from(web_sys::AbortSignal::timeout_with_u32(TIME_LIMIT_MS));
            let mut response = Fetch::Request(request).send_with_signal(&deadline).await?;
            match response.status_code() {
                200 => response.text().await,
                status => Err(format!("HTTP {status}").into()),
            }
        };
        fetch.await.map_err(|error: worker::Error| ServiceError::new("a request", format!("{url}: {error}")))
    }
}

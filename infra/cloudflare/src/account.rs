//! What every call shares: the envelope, retries, paging and the meaning of "not found".

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Failure, Request, Response, Result, Transport};

/// Going over the rate limit blocks a token for five minutes. A longer wait is not that.
const LONGEST_WAIT: Duration = Duration::from_secs(330);

/// One Cloudflare account, as one token sees it.
pub struct Account {
    id: String,
    transport: Box<dyn Transport>,
}

#[derive(Deserialize)]
struct Envelope {
    success: bool,
    errors: Option<Vec<Message>>,
    #[serde(default)]
    result: Value,
    result_info: Option<PageInfo>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    code: u32,
    message: String,
}

#[derive(Default, Deserialize)]
struct PageInfo {
    total_count: Option<usize>,
    cursor: Option<String>,
}

/// One page of a list that is read by cursor.
pub struct Page<T> {
    pub items: T,
    pub next: Option<String>,
}

impl Account {
    pub fn new(id: impl Into<String>, transport: impl Transport + 'static) -> Self {
        Self { id: id.into(), transport: Box::new(transport) }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn path(&self, rest: impl std::fmt::Display) -> String {
        format!("/accounts/{}/{rest}", self.id)
    }

    pub(crate) async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        Ok(self.exchange(&request, result_of).await?.0)
    }

    /// For a call whose result is of no interest.
    pub(crate) async fn perform(&self, request: Request) -> Result<()> {
        self.call::<Value>(request).await.map(drop)
    }

    /// For the calls that answer with a stored value instead of the envelope.
    pub(crate) async fn download(&self, request: Request) -> Result<Vec<u8>> {
        self.exchange(&request, |response| match response.status {
            200 => Ok(response.body),
            _ => Err(failure_of(&response)),
        })
        .await
    }

    /// Reads a list that is paged by number. The server may give smaller pages than were asked for.
    pub(crate) async fn every_page<T: DeserializeOwned>(&self, request: Request) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for number in 1.. {
            let (page, info): (Option<Vec<T>>, _) =
                self.exchange(&request.clone().query("page", number), result_of).await?;
            let page = page.unwrap_or_default();
            let is_empty = page.is_empty();
            items.extend(page);
            // A reply without `result_info` is not paged, and would repeat for ever.
            if is_empty || info.is_none_or(|info| info.total_count.is_some_and(|total| items.len() >= total))
            {
                break;
            }
        }
        Ok(items)
    }

    pub(crate) async fn page_after<T: DeserializeOwned>(
        &self,
        request: Request,
        cursor: Option<&str>,
    ) -> Result<Page<T>> {
        let request = match cursor {
            Some(cursor) => request.query("cursor", cursor),
            None => request,
        };
        let (items, info) = self.exchange(&request, result_of).await?;
        Ok(Page { items, next: info.unwrap_or_default().cursor.filter(|cursor| !cursor.is_empty()) })
    }

    /// Creates a resource. Once a reply has been lost, a resource of that name can only be the one
    /// that this call made, so it is looked for before and after each further attempt.
    pub(crate) async fn create<T: DeserializeOwned>(
        &self,
        request: Request,
        find: impl AsyncFn() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut delays = backon::BackoffBuilder::build(backoff());
        let mut reply_was_lost = false;
        loop {
            let error = match self.call(request.clone()).await {
                Ok(created) => return Ok(created),
                Err(error) => error,
            };
            reply_was_lost |= error.is_ambiguous();
            let Some(delay) = delays.next().filter(|_| reply_was_lost) else { return Err(error) };
            tokio::time::sleep(delay).await;
            match find().await? {
                Some(created) => return Ok(created),
                None if error.is_ambiguous() => {}
                None => return Err(error),
            }
        }
    }

    async fn exchange<T>(
        &self,
        request: &Request,
        read: impl Fn(Response) -> std::result::Result<T, Failure>,
    ) -> Result<T> {
        let attempt = || async {
            let reply = self.transport.send(request).await.map_err(Failure::NoReply);
            reply
                .and_then(&read)
                .map_err(|failure| Error { call: format!("{} {}", request.method, request.path), failure })
        };
        retried(attempt, request.idempotent).await
    }
}

/// A request that was turned away is always sent again; one that may have had its effect, only if it
/// is idempotent.
pub(crate) async fn retried<T, F: Future<Output = Result<T>>>(
    attempt: impl FnMut() -> F,
    idempotent: bool,
) -> Result<T> {
    attempt
        .retry(backoff())
        .when(|error| error.is_throttled() || (idempotent && error.is_ambiguous()))
        .adjust(|error, delay| {
            let asked = error.retry_after().unwrap_or_default();
            delay.filter(|_| asked <= LONGEST_WAIT).map(|delay| delay + asked)
        })
        .await
}

fn backoff() -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_times(4).with_jitter()
}

fn result_of<T: DeserializeOwned>(response: Response) -> std::result::Result<(T, Option<PageInfo>), Failure> {
    match serde_json::from_slice::<Envelope>(&response.body) {
        Ok(envelope) if envelope.success && (200..300).contains(&response.status) => {
            let result =
                serde_json::from_value(envelope.result).map_err(|error| unreadable(&response, &error))?;
            Ok((result, envelope.result_info))
        }
        _ => Err(failure_of(&response)),
    }
}

fn failure_of(response: &Response) -> Failure {
    let errors = match serde_json::from_slice::<Envelope>(&response.body) {
        Ok(envelope) => envelope.errors.unwrap_or_default(),
        Err(error) => return unreadable(response, &error),
    };
    Failure::Refused {
        status: response.status,
        codes: errors.iter().map(|error| error.code).collect(),
        message: errors.into_iter().map(|error| error.message).collect::<Vec<_>>().join("; "),
        retry_after: response.retry_after,
    }
}

fn unreadable(response: &Response, cause: &serde_json::Error) -> Failure {
    Failure::Unreadable {
        status: response.status,
        cause: cause.to_string(),
        retry_after: response.retry_after,
    }
}

/// Turns the error that means "no such thing", and only that one, into `None`.
pub(crate) fn found<T>(result: Result<T>, is_missing: impl Fn(&Error) -> bool) -> Result<Option<T>> {
    match result {
        Err(error) if is_missing(&error) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn codes(missing: &[u32]) -> impl Fn(&Error) -> bool {
    |error| error.has_code(missing)
}

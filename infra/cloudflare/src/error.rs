use std::time::Duration;

pub type Result<T> = std::result::Result<T, Error>;

const THROTTLED: u32 = 971;
const UNROUTABLE: [u32; 2] = [7000, 7003];
const NOT_PERMITTED: [u32; 4] = [10000, 9109, 9106, 6003];

#[derive(Debug, thiserror::Error)]
#[error("{call} failed: {failure}")]
pub struct Error {
    /// The method and path, such as `GET /accounts/1f3c/queues`.
    pub call: String,
    pub failure: Failure,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("no reply ({0})")]
    NoReply(String),
    #[error("{message} (HTTP {status}, code {})", codes.first().unwrap_or(&0))]
    Refused { status: u16, codes: Vec<u32>, message: String, retry_after: Option<Duration> },
    /// The reply did not come from the API itself, or not in the shape that it documents.
    #[error("HTTP {status} with a reply that cannot be read ({cause})")]
    Unreadable { status: u16, cause: String, retry_after: Option<Duration> },
}

impl Error {
    /// Codes are per product, so only the caller knows what one means.
    pub fn has_code(&self, wanted: &[u32]) -> bool {
        matches!(&self.failure, Failure::Refused { codes, .. } if codes.iter().any(|code| wanted.contains(code)))
    }

    pub fn is_not_permitted(&self) -> bool {
        self.has_code(&NOT_PERMITTED) || matches!(self.failure, Failure::Refused { status: 401 | 403, .. })
    }

    /// For the products whose not-found code is not documented. A proxy's 404 or a mistyped path
    /// says nothing about the resource.
    pub(crate) fn is_api_404(&self) -> bool {
        matches!(self.failure, Failure::Refused { status: 404, .. }) && !self.has_code(&UNROUTABLE)
    }

    /// The request was turned away before it had any effect.
    pub(crate) fn is_throttled(&self) -> bool {
        self.status() == Some(429) || self.has_code(&[THROTTLED])
    }

    /// The request may or may not have had its effect.
    pub fn is_ambiguous(&self) -> bool {
        match self.failure {
            Failure::NoReply(_) | Failure::Unreadable { status: 200..300, .. } => true,
            _ => self.status().is_some_and(|status| status == 408 || status >= 500),
        }
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        match self.failure {
            Failure::NoReply(_) => None,
            Failure::Refused { retry_after, .. } | Failure::Unreadable { retry_after, .. } => retry_after,
        }
    }

    fn status(&self) -> Option<u16> {
        match self.failure {
            Failure::NoReply(_) => None,
            Failure::Refused { status, .. } | Failure::Unreadable { status, .. } => Some(status),
        }
    }
}

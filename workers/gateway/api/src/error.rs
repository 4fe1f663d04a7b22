//! What a client is told about a failure.

use std::fmt::Display;

use async_graphql::{Error, ErrorExtensionValues, ServerError};
use mnemose_store::Refusal;

use crate::call::Call;

/// The values of `extensions.code`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Code {
    Unauthenticated,
    Forbidden,
    NotFound,
    BadInput,
    Conflict,
    FullTokenNeeded,
    SecondPersonNeeded,
    TenantSuspended,
    LimitExceeded,
    RateLimited,
    ClientTooOld,
    Internal,
}

impl Code {
    /// An error whose message is meant for the client.
    pub fn error(self, message: impl Display) -> Error {
        Error { message: message.to_string(), source: None, extensions: Some(self.extensions()) }
    }

    pub fn is_of(self, error: &Error) -> bool {
        error.extensions == Some(self.extensions())
    }

    fn extensions(self) -> ErrorExtensionValues {
        let code = match self {
            Self::Unauthenticated => "UNAUTHENTICATED",
            Self::Forbidden => "FORBIDDEN",
            Self::NotFound => "NOT_FOUND",
            Self::BadInput => "BAD_INPUT",
            Self::Conflict => "CONFLICT",
            Self::FullTokenNeeded => "FULL_TOKEN_NEEDED",
            Self::SecondPersonNeeded => "SECOND_PERSON_NEEDED",
            Self::TenantSuspended => "TENANT_SUSPENDED",
            Self::LimitExceeded => "LIMIT_EXCEEDED",
            Self::RateLimited => "RATE_LIMITED",
            Self::ClientTooOld => "CLIENT_TOO_OLD",
            Self::Internal => "INTERNAL",
        };
        let mut extensions = ErrorExtensionValues::default();
        extensions.set("code", code);
        extensions
    }
}

pub(crate) fn bad_input(cause: impl Display) -> Error {
    Code::BadInput.error(cause)
}

pub(crate) fn refused(refusal: Refusal) -> Error {
    match refusal {
        Refusal::Invalid(cause) => Code::BadInput.error(cause),
        Refusal::NotFound(cause) => Code::NotFound.error(cause),
        Refusal::Forbidden(cause) => Code::Forbidden.error(cause),
        Refusal::Conflict(cause) => Code::Conflict.error(cause),
        Refusal::FullTokenNeeded => Code::FullTokenNeeded.error(refusal),
        Refusal::SecondPersonNeeded(_) => Code::SecondPersonNeeded.error(refusal),
        Refusal::Store(error) => error.into(),
    }
}

/// The HTTP status of a request that is refused as a whole with this error.
pub(crate) fn status_of(error: &Error) -> u16 {
    let is = |code: Code| code.is_of(error);
    match error.source {
        Some(_) => 500,
        None if is(Code::Unauthenticated) => 401,
        None if [Code::Forbidden, Code::FullTokenNeeded, Code::TenantSuspended].into_iter().any(is) => 403,
        None => 400,
    }
}

/// Readies an error for the client. Whatever was passed up with `?` has a source and is internal,
/// so a resolver cannot leak a cause by forgetting to hide it. What remains without a code is
/// async-graphql's complaint about the request.
pub(crate) fn disclose(call: &Call, error: &mut ServerError) {
    if error.source.take().is_some() {
        error.message = call.conceal(&error.message);
        error.extensions.insert(Code::Internal.extensions()).set("requestId", call.id.to_string());
    } else {
        error.extensions.get_or_insert_with(|| Code::BadInput.extensions());
    }
}

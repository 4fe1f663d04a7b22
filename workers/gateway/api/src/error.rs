//! What a client is told about a failure.

use std::fmt::Display;

use async_graphql::{Error, ErrorExtensionValues, ServerError};

use crate::call::Call;

/// The values of `extensions.code`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Code {
    Unauthenticated,
    Forbidden,
    NotFound,
    BadInput,
    ClientTooOld,
    Internal,
}

impl Code {
    /// An error whose message is meant for the client.
    pub fn error(self, message: impl Display) -> Error {
        Error { message: message.to_string(), source: None, extensions: Some(self.extensions()) }
    }

    fn extensions(self) -> ErrorExtensionValues {
        let code = match self {
            Self::Unauthenticated => "UNAUTHENTICATED",
            Self::Forbidden => "FORBIDDEN",
            Self::NotFound => "NOT_FOUND",
            Self::BadInput => "BAD_INPUT",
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

/// Readies an error for the client. Whatever was passed up with `?` has a source and is internal,
/// so a resolver cannot leak a cause by forgetting to hide it. What remains without a code is
/// async-graphql's complaint about the request.
pub(crate) fn disclose(call: &Call, error: &mut ServerError) {
    if error.source.take().is_some() {
        call.log_error("request.failed", &error.message);
        error.message = format!("internal error; the gateway's log has the cause, under request {}", call.id);
        error.extensions.insert(Code::Internal.extensions()).set("requestId", call.id.to_string());
    } else {
        error.extensions.get_or_insert_with(|| Code::BadInput.extensions());
    }
}

//! From the outcome of a GraphQL request to an HTTP response, and to a line in the log if it failed.

use async_graphql::{Error, Pos, ServerError, Value};
use mnemose_store::Level;
use serde::Serialize;
use serde_json::json;

use crate::{
    Request, Response,
    call::Call,
    error,
    limits::{ERRORS, MAX_MESSAGE_BYTES},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MediaType {
    Json,
    GraphQlResponse,
}

impl MediaType {
    /// The one that `Accept` prefers. A client gets the newer type only by naming it.
    pub fn accepted_by(request: &Request) -> Option<Self> {
        let Some(accept) = request.header("accept").filter(|accept| !accept.is_empty()) else {
            return Some(Self::Json);
        };
        let accept = accept.to_ascii_lowercase();
        let quality = |wanted: &str| {
            accept.split(',').find_map(|range| {
                let mut parts = range.split(';').map(str::trim);
                (parts.next() == Some(wanted))
                    .then(|| parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0_f32))
            })
        };
        let newer = quality(Self::GraphQlResponse.name()).unwrap_or(0.0);
        let json = [Self::Json.name(), "application/*", "*/*"].into_iter().find_map(quality).unwrap_or(0.0);
        if newer > 0.0 && newer >= json {
            Some(Self::GraphQlResponse)
        } else {
            (json > 0.0).then_some(Self::Json)
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::GraphQlResponse => "application/graphql-response+json",
        }
    }
}

pub(crate) struct Reply {
    /// `None` for a well-formed request that cannot be run, whose status depends on the media type.
    status: Option<u16>,
    headers: Vec<(&'static str, String)>,
    body: Box<Body>,
}

#[derive(Serialize)]
struct Body {
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<ServerError>,
}

impl Reply {
    fn new(status: Option<u16>, data: Option<Value>, errors: Vec<ServerError>) -> Self {
        Self { status, headers: Vec::new(), body: Box::new(Body { data, errors }) }
    }

    pub fn refusal(status: u16, error: Error) -> Self {
        Self::new(Some(status), None, vec![without_location(error)])
    }

    /// For an error from `auth` or `access`, or an internal one.
    pub fn denial(error: Error) -> Self {
        match Self::refusal(error::status_of(&error), error) {
            reply if reply.status == Some(401) => reply.with_header("www-authenticate", "Bearer"),
            reply => reply,
        }
    }

    /// For a document that is wrong, or over a limit.
    pub fn invalid(error: Error) -> Self {
        Self::invalid_at(without_location(error))
    }

    pub fn invalid_at(error: ServerError) -> Self {
        Self::new(None, None, vec![error])
    }

    /// `complete` is applied to the data, if the operation ran.
    pub fn executed(response: async_graphql::Response, complete: impl FnOnce(Value) -> Value) -> Self {
        let async_graphql::Response { data, errors, .. } = response;
        // async-graphql marks a failure of validation only by giving its errors no path or code.
        let is_of_validation = |error: &ServerError| {
            error.path.is_empty() && error.source.is_none() && error.extensions.is_none()
        };
        if data == Value::Null && !errors.is_empty() && errors.iter().all(is_of_validation) {
            Self::new(None, None, errors)
        } else {
            Self::new(Some(200), Some(complete(data)), errors)
        }
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn send(mut self, call: &Call, media_type: MediaType) -> Response {
        let status = self.status.unwrap_or(if media_type == MediaType::Json { 200 } else { 400 });
        report(call, status, &mut self.body.errors);
        let mut response = match serde_json::to_string(&self.body) {
            Ok(body) => Response::of_type(media_type.name(), status, body),
            Err(cause) => {
                call.log_error("request.failed", cause);
                Response::empty(500)
            }
        };
        response.headers.extend(self.headers);
        response
    }
}

/// Readies the errors for the client, and writes one line to the log however many there are.
fn report(call: &Call, status: u16, errors: &mut Vec<ServerError>) {
    let is_logged = hide_internal(call, errors);
    if errors.len() > ERRORS.max {
        errors.truncate(ERRORS.max - 1);
        errors.push(without_location(ERRORS.exceeded()));
    }
    for error in errors.iter_mut() {
        error::disclose(call, error);
        if error.message.len() > MAX_MESSAGE_BYTES {
            error.message.truncate(error.message.floor_char_boundary(MAX_MESSAGE_BYTES - '…'.len_utf8()));
            error.message.push('…');
        }
    }
    if let Some(first) = errors.first().filter(|_| !is_logged) {
        // Not the message, which may quote the query or its variables.
        let extension = |name| first.extensions.as_ref().and_then(|extensions| extensions.get(name));
        let details = json!({
            "requestId": call.id,
            "status": status,
            "code": extension("code"),
            "limit": extension("limit"),
            "principal": call.caller.principal().map(|principal| &principal.id),
        });
        call.services.runtime.log(Level::Warn, "request.refused", details);
    }
}

/// Logs the causes of the internal errors together, and tells whether there were any.
fn hide_internal(call: &Call, errors: &mut [ServerError]) -> bool {
    let mut internal: Vec<_> = errors.iter_mut().filter(|error| error.source.is_some()).collect();
    let mut causes: Vec<_> = internal.iter().map(|error| error.message.as_str()).collect();
    causes.sort_unstable();
    causes.dedup();
    let causes = causes.join("; ");
    let [first, others @ ..] = internal.as_mut_slice() else { return false };
    first.message = causes;
    error::disclose(call, first);
    for other in others {
        (other.message, other.source, other.extensions) =
            (first.message.clone(), None, first.extensions.clone());
    }
    true
}

pub(crate) fn without_location(error: Error) -> ServerError {
    ServerError { locations: Vec::new(), ..error.into_server_error(Pos::default()) }
}

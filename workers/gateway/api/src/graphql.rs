//! `/graphql`: decodes a request, finds out who sent it and whether they may, and runs it.

use std::fmt::Display;

use async_graphql::{Error, Pos, ServerError, parser::types::OperationType};
use mnemose_domain::{principal::Principal, token::Token};
use mnemose_store::identity;
use serde::Deserialize;
use serde_json::json;

use crate::{
    Request, Response, access,
    call::Call,
    client_version,
    error::{self, Code, bad_input},
    schema::SCHEMA,
};

/// The limit on a request's body, and on its query string.
pub const MAX_REQUEST_BYTES: usize = 256 * 1024;

/// Why none of a request was run.
struct Refusal {
    status: u16,
    header: Option<(&'static str, &'static str)>,
    error: Box<ServerError>,
}

pub(crate) async fn answer(mut call: Call, request: &Request) -> Response {
    let mut refusal = match execute(&mut call, request).await {
        Ok(body) => return Response::json(200, body),
        Err(refusal) => refusal,
    };
    error::disclose(&call, &mut refusal.error);
    let mut response = Response::json(refusal.status, json!({ "errors": [refusal.error] }).to_string());
    response.headers.extend(refusal.header.map(|(name, value)| (name, value.into())));
    response
}

async fn execute(call: &mut Call, http: &Request) -> Result<String, Refusal> {
    client_version::check(http.client_version.as_deref())
        .map_err(|cause| Refusal::new(400, Code::ClientTooOld.error(cause)))?;
    let mut request = decode(http)?;
    if let Some(authorization) = &http.authorization {
        call.caller = Some(authenticate(call, authorization).await?);
    }
    authorize(call, http, &mut request)?;

    let mut response = SCHEMA.execute(call.attach(request)).await;
    response.errors.iter_mut().for_each(|error| error::disclose(call, error));
    serde_json::to_string(&response).map_err(|error| Refusal::new(500, error.into()))
}

fn decode(http: &Request) -> Result<async_graphql::Request, Refusal> {
    if http.body.len().max(http.query_string.len()) > MAX_REQUEST_BYTES {
        let cause = format!("the request is larger than the limit of {MAX_REQUEST_BYTES} bytes");
        return Err(Refusal::new(413, bad_input(cause)));
    }
    let media_type = http.content_type.as_deref().and_then(|value| value.split(';').next());
    let is_json = media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json"));
    let decoded = match http.method.as_str() {
        "GET" => decode_query_string(&http.query_string),
        "POST" if is_json => serde_json::from_slice(&http.body).map_err(Into::into),
        "POST" => return Err(Refusal::new(415, bad_input("the Content-Type must be application/json"))),
        _ => return Err(Refusal::method_not_allowed("GET, POST", "use GET or POST")),
    };
    let malformed =
        |cause: &str| Refusal::new(400, bad_input(format!("this is not a GraphQL request: {cause}")));
    match decoded {
        Ok(request) if request.query.is_empty() => Err(malformed("it has no `query`")),
        Ok(request) => Ok(request),
        Err(error) => Err(malformed(&error.message)),
    }
}

/// async-graphql has such a function, but it overlooks `operationName`.
fn decode_query_string(query_string: &str) -> Result<async_graphql::Request, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Parameters {
        query: String,
        operation_name: Option<String>,
        variables: Option<String>,
    }

    let parameters: Parameters = serde_urlencoded::from_str(query_string)?;
    let mut request = async_graphql::Request::new(parameters.query);
    request.operation_name = parameters.operation_name;
    if let Some(variables) = parameters.variables {
        request.variables = serde_json::from_str(&variables)?;
    }
    Ok(request)
}

/// A token that does not work is refused even where none is needed, so that its holder finds out.
async fn authenticate(call: &Call, authorization: &str) -> Result<Principal, Refusal> {
    let token = match authorization.split_once(' ') {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim(),
        _ => return Err(Refusal::unauthenticated("the Authorization header must be `Bearer` and a token")),
    };
    let token = token.parse::<Token>().map_err(Refusal::unauthenticated)?;
    identity::authenticate(&*call.services.db, &token.hash(), call.services.runtime.now())
        .await
        .map_err(|error| Refusal::new(500, error.into()))?
        .ok_or_else(|| Refusal::unauthenticated("the token is unknown, expired or revoked"))
}

/// Checks the named operation or, with no name, all of them, so that whichever runs was checked.
fn authorize(call: &Call, http: &Request, request: &mut async_graphql::Request) -> Result<(), Refusal> {
    let wanted = request.operation_name.clone();
    let document =
        request.parsed_query().map_err(|error| Refusal { status: 200, header: None, error: error.into() })?;
    for (name, operation) in document.operations.iter() {
        if name.zip(wanted.as_deref()).is_some_and(|(name, wanted)| name != wanted) {
            continue;
        }
        if http.method == "GET" && operation.node.ty == OperationType::Mutation {
            return Err(Refusal::method_not_allowed("POST", "a mutation must be sent with POST"));
        }
        if let Some(field) = access::denied_field(call.caller.as_ref(), document, &operation.node) {
            return Err(match call.caller {
                None => Refusal::unauthenticated(format!(
                    "`{field}` needs the header `Authorization: Bearer TOKEN`"
                )),
                Some(_) => {
                    Refusal::new(403, Code::Forbidden.error(format!("this token may not use `{field}`")))
                }
            });
        }
    }
    Ok(())
}

impl Refusal {
    fn new(status: u16, error: Error) -> Self {
        let error = ServerError { locations: Vec::new(), ..error.into_server_error(Pos::default()) };
        Self { status, header: None, error: error.into() }
    }

    fn unauthenticated(cause: impl Display) -> Self {
        Self {
            header: Some(("www-authenticate", "Bearer")),
            ..Self::new(401, Code::Unauthenticated.error(cause))
        }
    }

    fn method_not_allowed(allowed: &'static str, cause: &str) -> Self {
        Self { header: Some(("allow", allowed)), ..Self::new(405, bad_input(cause)) }
    }
}

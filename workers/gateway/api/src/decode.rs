//! From an HTTP request to a GraphQL one, as the GraphQL over HTTP specification has it.

use std::{collections::BTreeMap, fmt::Display};

use async_graphql::Variables;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::{
    Request,
    error::bad_input,
    limits::{BATCH_SIZE, BODY_SIZE, text},
    reply::Reply,
};

/// No extension is understood, but they must be an object.
type Extensions = Option<BTreeMap<String, IgnoredAny>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with a `query`")]
struct Parameters<V, E> {
    query: String,
    operation_name: Option<String>,
    variables: Option<V>,
    extensions: Option<E>,
}

pub(crate) struct Decoded {
    pub query: String,
    pub operation_name: Option<String>,
    pub variables: Variables,
}

pub(crate) fn decode(http: &Request) -> Result<Decoded, Reply> {
    BODY_SIZE
        .check(http.body.len().max(http.query_string.len()))
        .map_err(|error| Reply::refusal(413, error))?;
    let parameters = match http.method.as_str() {
        "GET" => from_query_string(&http.query_string)?,
        "POST" => from_body(http)?,
        _ => return Err(Reply::refusal(405, bad_input("use GET or POST")).with_header("allow", "GET, POST")),
    };
    Ok(Decoded {
        query: parameters.query,
        operation_name: parameters.operation_name.filter(|name| !name.is_empty()),
        variables: parameters.variables.unwrap_or_default(),
    })
}

fn from_body(http: &Request) -> Result<Parameters<Variables, Extensions>, Reply> {
    let media_type = http.header("content-type").and_then(|value| value.split(';').next());
    if !media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Reply::refusal(415, bad_input("the Content-Type must be application/json")));
    }
    if http.body.trim_ascii_start().starts_with(b"[") {
        return Err(Reply::refusal(400, BATCH_SIZE.exceeded()));
    }
    from_json(&http.body)
}

fn from_query_string(query_string: &str) -> Result<Parameters<Variables, Extensions>, Reply> {
    let Parameters::<String, String> { query, operation_name, variables, extensions } =
        serde_urlencoded::from_str(query_string).map_err(malformed)?;
    Ok(Parameters {
        query,
        operation_name,
        variables: variables.map(|json| from_json(json.as_bytes())).transpose()?,
        extensions: extensions.map(|json| from_json(json.as_bytes())).transpose()?,
    })
}

fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Reply> {
    text::check_json(json).map_err(|error| Reply::refusal(400, error))?;
    serde_json::from_slice(json).map_err(malformed)
}

fn malformed(cause: impl Display) -> Reply {
    Reply::refusal(400, bad_input(format!("this is not a GraphQL request: {cause}")))
}

//! `/graphql`: finds out who sent a request, whether it is within the limits and whether they may
//! make it, and runs it.

use async_graphql::{
    ServerError, Variables,
    parser::{
        self,
        types::{ExecutableDocument, OperationDefinition, OperationType},
    },
};
use mnemose_domain::act::Act;
use mnemose_store::refusals;

use crate::{
    Request, Response, access,
    admission::{Turned, admit},
    call::Call,
    cors,
    decode::decode,
    error::{Code, bad_input, status_of},
    limits::{cost, database::Meter, text},
    outline,
    registry::registry,
    reply::{MediaType, Reply},
    schema::SCHEMA,
    typename,
};

pub(crate) async fn answer(mut call: Call, http: &Request) -> Response {
    let meter = Meter::fit(&mut call.services.db);
    let media_type = MediaType::accepted_by(http);
    let admission = admit(&mut call, http).await;
    let origin = match admission {
        Err(Turned::Throttled(_)) => cors::Origin::as_last_read(http),
        _ => cors::Origin::of(&call, http).await,
    };
    let reply = match admission {
        Err(Turned::Throttled(throttled)) => throttled.into(),
        Err(Turned::Outdated(cause)) => Reply::refusal(400, Code::ClientTooOld.error(cause)),
        Err(Turned::Denied(error)) => Reply::denial(error),
        Ok(()) if http.method == "OPTIONS" => match origin.preflight() {
            Ok(response) => return origin.mark(response),
            Err(error) => Reply::refusal(403, error),
        },
        Ok(()) if media_type.is_none() => {
            Reply::refusal(406, bad_input("accept application/graphql-response+json or application/json"))
        }
        Ok(()) => execute(&call, http, &meter).await.unwrap_or_else(|refusal| refusal),
    };
    let mut response = reply.send(&call, media_type.unwrap_or(MediaType::Json));
    response.headers.extend(call.take_cookie().map(|cookie| ("set-cookie", cookie)));
    origin.mark(response)
}

async fn execute(call: &Call, http: &Request, meter: &Meter) -> Result<Reply, Reply> {
    let mut request = decode(http)?;
    text::check_query(&request.query).map_err(Reply::invalid)?;
    let mut document = parser::parse_query(&request.query).map_err(syntax_error)?;
    typename::lift_directives(&mut document);
    let operation = choose(&document, request.operation_name.as_deref()).map_err(Reply::invalid)?;
    if http.method == "GET" && operation.ty == OperationType::Mutation {
        let refusal = Reply::refusal(405, bad_input("a mutation must be sent with POST"));
        return Err(refusal.with_header("allow", "POST"));
    }

    apply_defaults(operation, &mut request.variables);
    let registry = registry().await.map_err(Reply::denial)?;
    let outline =
        outline::expand(registry, &document, operation, &request.variables).map_err(Reply::invalid)?;
    cost::check(registry, operation.ty, &outline).map_err(Reply::invalid)?;
    if let Err(error) = access::check(&call.caller, &document, operation) {
        if let (OperationType::Mutation, Some(by)) = (operation.ty, call.caller.principal())
            && Code::Forbidden.is_of(&error)
            && let Err(failure) =
                refusals::record(&call.services, by, &Act::RefuseCall { cause: &error.message }).await
        {
            call.log_error("request.failed", failure);
        }
        return Err(if status_of(&error) == 400 { Reply::invalid(error) } else { Reply::denial(error) });
    }

    let kind = operation.ty;
    request.set_parsed_query(document);
    let mut response = SCHEMA.execute(call.attach(request)).await;
    meter.explain(&mut response.errors);
    Ok(Reply::executed(response, |data| outline.complete(kind, data)))
}

/// The operation that async-graphql will run.
fn choose<'a>(
    document: &'a ExecutableDocument,
    wanted: Option<&str>,
) -> async_graphql::Result<&'a OperationDefinition> {
    let mut matches = document
        .operations
        .iter()
        .filter(|(name, _)| wanted.is_none() || name.map(|name| name.as_str()) == wanted);
    match (matches.next(), matches.next()) {
        (Some((_, operation)), None) => Ok(&operation.node),
        (Some(_), Some(_)) => {
            Err(bad_input("the document has several operations; name one in `operationName`"))
        }
        (None, _) => {
            Err(bad_input(format!("the document has no operation `{}`", wanted.unwrap_or_default())))
        }
    }
}

/// So that the limits see the values that will be used. async-graphql itself overlooks a default
/// in `@skip` and `@include`.
fn apply_defaults(operation: &OperationDefinition, variables: &mut Variables) {
    for variable in &operation.variable_definitions {
        if let Some(default) = &variable.node.default_value {
            variables.entry(variable.node.name.node.clone()).or_insert_with(|| default.node.clone());
        }
    }
}

/// The parser draws the offending line, however long, above what it expected. `locations` says where.
fn syntax_error(error: parser::Error) -> Reply {
    let mut error = ServerError::from(error);
    if let Some((_, expected)) = error.message.rsplit_once(" = ") {
        error.message = format!("syntax error: {expected}");
    }
    Reply::invalid_at(error)
}

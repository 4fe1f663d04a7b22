//! The operation that a request asks for: checked against the limits, and then run as some caller.

use std::rc::Rc;

use async_graphql::{
    Variables,
    parser::types::{ExecutableDocument, OperationDefinition, OperationType},
};
use mnemose_domain::act::Act;
use mnemose_store::refusals;

use crate::{
    Request, access,
    call::Call,
    decode::{Decoded, decode},
    document,
    error::{Code, bad_input, status_of},
    limits::{cost, database::Meter},
    outline::{self, Outline},
    registry::registry,
    reply::Reply,
    schema::SCHEMA,
};

pub(crate) struct Operation {
    document: Rc<ExecutableDocument>,
    name: Option<String>,
    variables: Variables,
    kind: OperationType,
    outline: Outline,
}

impl Operation {
    pub fn of(http: &Request) -> Result<Self, Reply> {
        let Decoded { query, operation_name: name, mut variables } = decode(http)?;
        let document = document::parse(query)?;
        let chosen = choose(&document, name.as_deref()).map_err(Reply::invalid)?;
        let kind = chosen.ty;
        if http.method == "GET" && kind == OperationType::Mutation {
            let refusal = Reply::refusal(405, bad_input("a mutation must be sent with POST"));
            return Err(refusal.with_header("allow", "POST"));
        }

        apply_defaults(chosen, &mut variables);
        let registry = registry().map_err(Reply::denial)?;
        let outline = outline::expand(registry, &document, chosen, &variables).map_err(Reply::invalid)?;
        cost::check(registry, kind, &outline).map_err(Reply::invalid)?;
        Ok(Self { document, name, variables, kind, outline })
    }

    pub async fn run(&self, mut call: Call) -> Reply {
        let meter = Meter::fit(&mut call.services.db);
        let chosen = choose(&self.document, self.name.as_deref());
        if let Err(error) = chosen.and_then(|chosen| access::check(&call.caller, &self.document, chosen)) {
            if let (OperationType::Mutation, Some(by)) = (self.kind, call.caller.principal())
                && Code::Forbidden.is_of(&error)
                && let Err(failure) =
                    refusals::record(&call.services, by, &Act::RefuseCall { cause: &error.message }).await
            {
                call.log_error("request.failed", failure);
            }
            return if status_of(&error) == 400 { Reply::invalid(error) } else { Reply::denial(error) };
        }

        let mut request = async_graphql::Request::new("").variables(self.variables.clone());
        request.operation_name = self.name.clone();
        request.set_parsed_query(ExecutableDocument::clone(&self.document));
        let mut response = Box::pin(SCHEMA.execute(call.attach(request))).await;
        meter.explain(&mut response.errors);
        Reply::executed(response, |data| self.outline.complete(self.kind, data))
    }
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

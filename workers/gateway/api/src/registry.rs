//! The schema's types, as data.

use std::sync::{Arc, OnceLock};

use async_graphql::{
    EmptySubscription, Response, Result, Schema, SchemaEnv,
    extensions::{Extension, ExtensionContext, ExtensionFactory, NextRequest},
    registry::Registry,
};
use async_trait::async_trait;
use futures::FutureExt;

use crate::schema::{Mutation, Query};

static TYPES: OnceLock<SchemaEnv> = OnceLock::new();

/// async-graphql shows its registry only to extensions, and a schema with an extension resolves
/// every field more slowly. So a second schema is built, once, to be asked.
pub(crate) fn registry() -> Result<&'static Registry> {
    if TYPES.get().is_none() {
        let builder = Schema::build(Query::default(), Mutation::default(), EmptySubscription);
        builder.extension(Reveal).finish().execute("").now_or_never();
    }
    Ok(&TYPES.get().ok_or("the schema did not reveal its types")?.registry)
}

struct Reveal;

impl ExtensionFactory for Reveal {
    fn create(&self) -> Arc<dyn Extension> {
        Arc::new(Self)
    }
}

#[async_trait]
impl Extension for Reveal {
    async fn request(&self, context: &ExtensionContext<'_>, _: NextRequest<'_>) -> Response {
        TYPES.get_or_init(|| context.schema_env.clone());
        Response::default()
    }
}

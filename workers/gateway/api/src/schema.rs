//! The GraphQL schema. Its doc comments are the descriptions that clients see.

mod commands;
mod date_time;
mod freeze;
mod platform;

use std::sync::LazyLock;

use async_graphql::{EmptySubscription, MergedObject, SDLExportOptions, Schema};

pub(crate) static SCHEMA: LazyLock<Schema<Query, Mutation, EmptySubscription>> =
    LazyLock::new(|| Schema::new(Query::default(), Mutation::default(), EmptySubscription));

/// Everything but `systemTenant` and introspection needs the header `Authorization: Bearer TOKEN`.
#[derive(Default, MergedObject)]
pub(crate) struct Query(platform::PlatformQuery, commands::CommandQuery);

/// Every mutation needs a token, and must be sent with POST.
#[derive(Default, MergedObject)]
pub(crate) struct Mutation(platform::PlatformMutation, commands::CommandMutation, freeze::FreezeMutation);

/// The schema as `schema.graphql` holds it.
pub fn sdl() -> String {
    SCHEMA.sdl_with_options(
        SDLExportOptions::new().prefer_single_line_descriptions().use_space_ident().indent_width(2),
    )
}

//! The GraphQL schema. Its doc comments are the descriptions that clients see.

mod catalog;
mod cloud_projects;
mod command;
mod commands;
mod connection;
mod date_time;
mod dead_letters;
mod deployments;
mod execution;
mod gate;
mod identity;
mod incidents;
mod issuer;
mod marketplace;
mod members;
mod notifications;
mod platform;
mod proposals;
mod record;
mod secrets;
mod servers;
mod settings;
mod siblings;
mod sightings;
mod source;
mod tenants;
mod tokens;
mod triggers;

use std::sync::LazyLock;

use async_graphql::{EmptySubscription, ID, MergedObject, Result, SDLExportOptions, Schema};
use mnemose_domain::id::Id;

use crate::error::bad_input;

pub(crate) static SCHEMA: LazyLock<Schema<Query, Mutation, EmptySubscription>> =
    LazyLock::new(|| Schema::new(Query::default(), Mutation::default(), EmptySubscription));

/// Everything but `systemTenant` and introspection needs a credential, and acts in its tenant.
#[derive(Default, MergedObject)]
pub(crate) struct Query(
    platform::PlatformQuery,
    identity::IdentityQuery,
    commands::CommandQuery,
    catalog::CatalogQuery,
    secrets::SecretQuery,
    servers::ServerQuery,
    deployments::DeploymentQuery,
    sightings::SightingQuery,
    incidents::IncidentQuery,
    triggers::TriggerQuery,
    notifications::NotificationQuery,
    dead_letters::DeadLetterQuery,
    proposals::ProposalQuery,
    record::RecordQuery,
    members::MemberQuery,
    tokens::TokenQuery,
    tenants::TenantQuery,
    marketplace::MarketplaceQuery,
    cloud_projects::CloudProjectQuery,
    issuer::IssuerQuery,
    settings::SettingsQuery,
);

/// Every mutation needs a credential, and must be sent with POST.
#[derive(Default, MergedObject)]
pub(crate) struct Mutation(
    platform::PlatformMutation,
    identity::IdentityMutation,
    commands::CommandMutation,
    catalog::CatalogMutation,
    secrets::SecretMutation,
    incidents::IncidentMutation,
    notifications::NotificationMutation,
    dead_letters::DeadLetterMutation,
    proposals::ProposalMutation,
    record::RecordMutation,
    members::MemberMutation,
    tokens::TokenMutation,
    tenants::TenantMutation,
    marketplace::MarketplaceMutation,
    cloud_projects::CloudProjectMutation,
    issuer::IssuerMutation,
    settings::SettingsMutation,
);

/// The schema as `schema.graphql` holds it.
pub fn sdl() -> String {
    SCHEMA.sdl_with_options(
        SDLExportOptions::new().prefer_single_line_descriptions().use_space_ident().indent_width(2),
    )
}

fn parse_id<Kind>(id: &ID, of: &str) -> Result<Id<Kind>> {
    let article = if of.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" };
    id.parse().map_err(|_| bad_input(format!("{article} {of}'s id is a UUID")))
}

use miette::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::token::{ISSUED, show_issued};
use crate::api::Api;
use crate::output::{note, table};

const FIELDS: &str = "id slug name status tier frozen";

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "UPPERCASE")]
pub enum Tier {
    Free,
    Team,
    Enterprise,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List every tenant
    List,
    /// Make a tenant
    Create {
        /// Its unique short name
        slug: String,
        /// The name that people know it by [default: the slug]
        #[arg(long)]
        name: Option<String>,
        #[arg(long, value_enum, ignore_case = true, default_value = "free")]
        tier: Tier,
    },
    /// Give an admin to a tenant that has none or is suspended, and print their token unless they have --email
    Appoint {
        /// The tenant's slug or id
        tenant: String,
        /// A person whom Cloudflare Access identifies
        #[arg(long)]
        email: Option<String>,
        /// What to call an admin who has a token
        #[arg(long, default_value = "admin", conflicts_with = "email")]
        name: String,
    },
    /// Rename a tenant, or change its tier
    Update {
        /// The tenant's slug or id
        tenant: String,
        #[arg(long, required_unless_present = "tier")]
        name: Option<String>,
        #[arg(long, value_enum, ignore_case = true)]
        tier: Option<Tier>,
    },
    /// Stop a tenant from acting
    Suspend {
        /// The tenant's slug or id
        tenant: String,
    },
    /// Let a suspended tenant act again
    Reactivate {
        /// The tenant's slug or id
        tenant: String,
    },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("tenants", FIELDS).await?.into(),
        Command::Create { slug, name, tier } => {
            let mutation = format!(
                "mutation($input: CreateTenantInput!) {{ createTenant(input: $input) {{ {FIELDS} }} }}"
            );
            let tenant =
                api.call(&mutation, json!({ "input": { "slug": slug, "name": name, "tier": tier } })).await?;
            note(format_args!("Give it an admin with `mnemose tenant appoint {slug}`."));
            tenant
        }
        Command::Appoint { tenant, email, name } => return appoint(api, &tenant, email, &name, json).await,
        Command::Update { tenant, name, tier } => {
            update(api, &tenant, json!({ "name": name, "tier": tier })).await?
        }
        Command::Suspend { tenant } => update(api, &tenant, json!({ "status": "SUSPENDED" })).await?,
        Command::Reactivate { tenant } => update(api, &tenant, json!({ "status": "ACTIVE" })).await?,
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}

async fn update(mut api: Api, tenant: &str, input: Value) -> Result<Value> {
    let mutation = format!(
        "mutation($tenant: String!, $input: UpdateTenantInput!) {{ updateTenant(tenant: $tenant, input: $input) {{ {FIELDS} }} }}"
    );
    api.call(&mutation, json!({ "tenant": tenant, "input": input })).await
}

async fn appoint(mut api: Api, tenant: &str, email: Option<String>, name: &str, json: bool) -> Result<()> {
    const MEMBER: &str = "id name role";
    let Some(email) = email else {
        let mutation = format!(
            "mutation($tenant: String!, $name: String!) {{ issueTenantAdminToken(tenant: $tenant, name: $name) {{ {ISSUED} }} }}"
        );
        return show_issued(api.call(&mutation, json!({ "tenant": tenant, "name": name })).await?, json);
    };
    let mutation = format!(
        "mutation($tenant: String!, $email: String!) {{ appointTenantAdmin(tenant: $tenant, email: $email) {{ {MEMBER} }} }}"
    );
    table::show(&api.call(&mutation, json!({ "tenant": tenant, "email": email })).await?, MEMBER, json);
    Ok(())
}

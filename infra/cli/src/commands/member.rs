use miette::{Result, miette};
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::Api;
use crate::output::{note, table};

const FIELDS: &str = "id name role status email serviceToken sponsorId";

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "UPPERCASE")]
pub enum Role {
    Admin,
    Operator,
    Viewer,
    Agent,
    Executor,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the tenant's members
    List,
    /// Add someone whom Cloudflare Access identifies
    Add {
        /// A person's email address, or a service token's client id
        identity: String,
        #[arg(long, value_enum, ignore_case = true)]
        role: Role,
        /// What to call them
        #[arg(long)]
        name: Option<String>,
    },
    /// Change a member's role
    SetRole {
        /// Their id, name or email address
        member: String,
        #[arg(value_enum, ignore_case = true)]
        role: Role,
    },
    /// Remove a member, and revoke their tokens
    Remove {
        /// Their id, name or email address
        member: String,
    },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("members", FIELDS).await?.into(),
        Command::Add { identity, role, name } => {
            let kind = if matches!(role, Role::Agent | Role::Executor) && !identity.contains('@') {
                "serviceToken"
            } else {
                "email"
            };
            let mutation =
                format!("mutation($input: AddMemberInput!) {{ addMember(input: $input) {{ {FIELDS} }} }}");
            api.call(&mutation, json!({ "input": { kind: identity, "role": role, "name": name } })).await?
        }
        Command::SetRole { member, role } => {
            let variables = json!({ "id": find(&mut api, &member).await?, "role": role });
            api.call(&format!("mutation($id: ID!, $role: Role!) {{ setMemberRole(id: $id, role: $role) {{ {FIELDS} }} }}"), variables).await?
        }
        Command::Remove { member } => {
            let variables = json!({ "id": find(&mut api, &member).await? });
            api.call(&format!("mutation($id: ID!) {{ removeMember(id: $id) {{ {FIELDS} }} }}"), variables)
                .await
                .inspect(|_| note("Removed:"))?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}

/// The id of the one member whom `wanted` names.
pub(super) async fn find(api: &mut Api, wanted: &str) -> Result<Value> {
    let members = api.list("members", "id name email").await?;
    let matching = |fields: &[&str]| -> Vec<&Value> {
        let is_named = |member: &&Value| {
            fields
                .iter()
                .filter_map(|field| member[field].as_str())
                .any(|text| text.eq_ignore_ascii_case(wanted))
        };
        members.iter().filter(is_named).collect()
    };
    // An id always wins, so that no member can hide behind another's choice of name.
    let by_id = matching(&["id"]);
    match if by_id.is_empty() { matching(&["name", "email"]) } else { by_id }[..] {
        [member] => Ok(member["id"].clone()),
        [] => Err(miette!(help = "`mnemose member list` shows them", "there is no member {wanted:?}")),
        _ => Err(miette!(
            help = "give the id, which `mnemose member list` shows",
            "several members are called {wanted:?}"
        )),
    }
}

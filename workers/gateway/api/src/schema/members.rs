//! A tenant's members.

use async_graphql::{Context, Enum, ID, InputObject, Object, Result, SimpleObject};
use mnemose_domain::{principal::AccessIdentity, text::Email};
use mnemose_store::members;

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    parse_id,
};
use crate::{call::act, error::bad_input};

#[derive(Default)]
pub(crate) struct MemberQuery;

#[Object]
impl MemberQuery {
    /// The tenant's members, oldest first.
    async fn members(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<MemberConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| members::list(&*services.db, by.tenant, &paging).await).await
    }
}

#[derive(Default)]
pub(crate) struct MemberMutation;

#[Object]
impl MemberMutation {
    /// Adds someone whom Cloudflare Access identifies, or reinstates them. For a member who uses only
    /// a token, see `createToken`.
    async fn add_member(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Who, and in which role.")] input: AddMemberInput,
    ) -> Result<Member> {
        let AddMemberInput { email, service_token, name, role } = input;
        let identity = match (email, service_token) {
            (Some(email), None) => AccessIdentity::Email(Email::parse(&email).map_err(bad_input)?),
            (None, Some(client_id)) => AccessIdentity::ServiceToken(client_id),
            _ => return Err(bad_input("give either `email` or `serviceToken`")),
        };
        act(context, async |services, by| {
            members::add(services, by, &identity, name.as_deref(), role.into()).await
        })
        .await
    }

    /// Changes a member's role, with effect from their next request. The last admin stays an admin.
    async fn set_member_role(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The member's id.")] id: ID,
        #[graphql(desc = "A person's role for a person, and a machine's for a machine.")] role: Role,
    ) -> Result<Member> {
        let id = parse_id(&id, "member")?;
        act(context, async |services, by| members::set_role(services, by, id, role.into()).await).await
    }

    /// Removes a member and revokes their tokens. The last admin cannot be removed.
    async fn remove_member(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The member's id.")] id: ID,
    ) -> Result<Member> {
        let id = parse_id(&id, "member")?;
        act(context, async |services, by| members::remove(services, by, id).await).await
    }
}

/// A member to add.
#[derive(InputObject)]
struct AddMemberInput {
    /// A person's email address.
    email: Option<String>,
    /// The client id of an Access service token, for a machine.
    service_token: Option<String>,
    /// What to call them; the address or client id if left out.
    name: Option<String>,
    /// What they may do.
    role: Role,
}

/// A person or a machine that belongs to a tenant.
#[derive(SimpleObject)]
pub(super) struct Member {
    /// The member's UUID.
    id: ID,
    /// What to call them.
    name: String,
    /// What they may do.
    role: Role,
    /// Whether they can act.
    status: MemberStatus,
    /// The address by which Access knows them, if they are such a person.
    email: Option<String>,
    /// The client id by which Access knows them, if they are such a machine.
    service_token: Option<String>,
    /// The admin who made this member and saw its first token. Where people are counted, the two are one.
    sponsor_id: Option<ID>,
    /// When they were added.
    created_at: DateTime,
}

connection!(MemberConnection of Member);

impl From<members::Member> for Member {
    fn from(member: members::Member) -> Self {
        Self {
            id: member.id.into(),
            name: member.name,
            role: member.role.into(),
            status: member.status.into(),
            email: member.email.map(|email| email.to_string()),
            service_token: member.service_token,
            sponsor_id: member.sponsor_id.map(Into::into),
            created_at: DateTime(member.created_at),
        }
    }
}

/// What a member may do. The first three are people's, and the rest machines'.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::principal::Role")]
pub(super) enum Role {
    /// Everything within the tenant.
    Admin,
    /// Reads, and requests commands.
    Operator,
    /// Only reads.
    Viewer,
    /// A machine that reads, and requests commands.
    Agent,
    /// A machine that runs what has passed the gate.
    Executor,
    /// The installer's own, which only checks that the installation works. It cannot be given out.
    Probe,
}

/// Whether a member can act.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "members::MemberStatus")]
enum MemberStatus {
    /// They can.
    Active,
    /// A restore brought them back; `addMember` confirms that they still belong.
    Suspended,
    /// They have been removed.
    Removed,
}

//! API tokens.

use async_graphql::{Context, Enum, ID, InputObject, Object, Result, SimpleObject};
use mnemose_store::tokens::{self, Holder, Issued, NewToken, TokenRecord};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    members::Role,
    parse_id,
};
use crate::{call::act, error::bad_input};

#[derive(Default)]
pub(crate) struct TokenQuery;

#[Object]
impl TokenQuery {
    /// The tenant's tokens for an admin, and one's own for anyone else, oldest first.
    async fn tokens(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<TokenConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| tokens::list(&*services.db, by, &paging).await).await
    }
}

#[derive(Default)]
pub(crate) struct TokenMutation;

#[Object]
impl TokenMutation {
    /// Makes a token: for the caller, for a new member, or for a machine. Never for another person.
    async fn create_token(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Whose it is, and for how long.")] input: CreateTokenInput,
    ) -> Result<IssuedToken> {
        let holder = match (input.role, &input.member_id) {
            (None, None) => Holder::Caller,
            (Some(role), None) => Holder::NewMember(role.into()),
            (None, Some(id)) => Holder::Machine(parse_id(id, "member")?),
            (Some(_), Some(_)) => return Err(bad_input("give `role` or `memberId`, not both")),
        };
        let expires_at = input.expires_at.map(|DateTime(time)| time);
        let new = NewToken { name: &input.name, holder, scope: input.scope.into(), expires_at };
        act(context, async |services, by| tokens::issue(services, by, &new).await).await
    }

    /// Stops a token at once, with its sessions and the logins that it made. An admin may revoke any
    /// of the tenant's, a person their own, and anyone the one that they are using.
    async fn revoke_token(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The token's id.")] id: ID,
    ) -> Result<Token> {
        let id = parse_id(&id, "token")?;
        act(context, async |services, by| tokens::revoke(services, by, id).await).await
    }
}

/// A token to make. With neither `role` nor `memberId` it is the caller's own, and expires no later
/// than the token that makes it.
#[derive(InputObject)]
struct CreateTokenInput {
    /// What it is for. A new member gets this name too.
    name: String,
    /// Makes a new member with this role to hold it. For admins only.
    role: Option<Role>,
    /// An existing agent or executor to hold it. For admins only.
    member_id: Option<ID>,
    /// How much of the holder's role it may use.
    #[graphql(default_with = "TokenScope::Full")]
    scope: TokenScope,
    /// When it stops working; never if left out.
    expires_at: Option<DateTime>,
}

/// A token that has just been made.
#[derive(SimpleObject)]
pub(super) struct IssuedToken {
    /// The token's text. It is shown only now, since only its hash is stored.
    secret: String,
    /// What stays known of it.
    token: Token,
}

impl From<Issued> for IssuedToken {
    fn from(issued: Issued) -> Self {
        Self { secret: issued.token.expose().to_owned(), token: issued.record.into() }
    }
}

/// An API token, without its text.
#[derive(SimpleObject)]
struct Token {
    /// The token's UUID.
    id: ID,
    /// What it is for.
    name: String,
    /// How much of its holder's role it may use.
    scope: TokenScope,
    /// The member that it acts as.
    member_id: ID,
    /// That member's name.
    member_name: String,
    /// That member's role.
    role: Role,
    /// When it was made.
    created_at: DateTime,
    /// When it stops working; null for never.
    expires_at: Option<DateTime>,
    /// When it was revoked; null if it has not been.
    revoked_at: Option<DateTime>,
}

connection!(TokenConnection of Token);

impl From<TokenRecord> for Token {
    fn from(token: TokenRecord) -> Self {
        Self {
            id: token.id.into(),
            name: token.name,
            scope: token.scope.into(),
            member_id: token.principal_id.into(),
            member_name: token.principal_name,
            role: token.role.into(),
            created_at: DateTime(token.created_at),
            expires_at: token.expires_at.map(DateTime),
            revoked_at: token.revoked_at.map(DateTime),
        }
    }
}

/// How much of its holder's role a token may use.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::principal::Scope")]
pub(super) enum TokenScope {
    /// All of it.
    Full,
    /// Only reading and requesting, as for a login that is saved on disk.
    Request,
    /// Only posting to the webhooks that take alerts.
    Alerts,
}

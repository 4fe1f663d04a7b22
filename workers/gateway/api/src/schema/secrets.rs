//! A tenant's secrets. No field gives a value back.

use async_graphql::{Context, Object, Result, SimpleObject};
use mnemose_store::secrets;

use super::{
    connection::{connection, paging},
    date_time::DateTime,
};
use crate::call::act;

#[derive(Default)]
pub(crate) struct SecretQuery;

#[Object]
impl SecretQuery {
    /// The names of the tenant's secrets.
    async fn secrets(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<SecretConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| secrets::list(&*services.db, by.tenant, &paging).await).await
    }
}

#[derive(Default)]
pub(crate) struct SecretMutation;

#[Object]
impl SecretMutation {
    /// Encrypts and stores a secret, in place of any of that name. It can be sent to one origin only.
    async fn set_secret(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What the catalog calls it.")] name: String,
        #[graphql(secret, desc = "One line of 8 to 8,192 visible ASCII characters.")] value: String,
        #[graphql(desc = "A URL or a declared origin's name; where the catalog sends it, if left out.")]
        origin: Option<String>,
    ) -> Result<Secret> {
        act(context, async |services, by| secrets::set(services, by, &name, origin.as_deref(), &value).await)
            .await
    }

    /// Stores a secret that is sealed to the executors, in place of any of that name. Mnemose cannot read it.
    async fn set_sealed_secret(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What the catalog calls it.")] name: String,
        #[graphql(
            desc = "An armoured age file, of up to 64 KiB, that holds JSON with `format: 1`, `name` and `value`."
        )]
        sealed: String,
        #[graphql(desc = "The `publicKey` of each executor that it is sealed to.")] recipients: Vec<String>,
    ) -> Result<Secret> {
        act(context, async |services, by| secrets::set_sealed(services, by, &name, sealed, &recipients).await)
            .await
    }

    /// Removes a secret. Commands that need it are refused from then on.
    async fn remove_secret(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Its name.")] name: String,
    ) -> Result<Secret> {
        act(context, async |services, by| secrets::remove(services, by, &name).await).await
    }
}

/// All that can be learnt of a secret.
#[derive(SimpleObject)]
struct Secret {
    /// What the catalog calls it.
    name: String,
    /// The only origin that it is sent to, or `executors`.
    origin: String,
    /// When it was last set.
    set_at: DateTime,
}

connection!(SecretConnection of Secret);

impl From<secrets::Secret> for Secret {
    fn from(secrets::Secret { name, origin, set_at }: secrets::Secret) -> Self {
        Self { name, origin, set_at: DateTime(set_at) }
    }
}

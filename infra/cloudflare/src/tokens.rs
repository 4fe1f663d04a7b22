use serde::Deserialize;

use crate::{Account, Request, Result};

/// The API token that this client holds.
#[derive(Debug, Clone)]
pub struct Token {
    pub id: String,
    /// `active`, `disabled` or `expired`.
    pub status: String,
    collection: String,
}

#[derive(Deserialize)]
struct Verdict {
    id: String,
    status: String,
}

#[derive(Deserialize)]
struct Details {
    policies: Vec<Policy>,
}

#[derive(Deserialize)]
struct Policy {
    effect: String,
    permission_groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
}

impl Account {
    /// A token belongs to a user or to an account, and only its owner's endpoint knows it.
    pub async fn token(&self) -> Result<Token> {
        let verify = async |collection: String| {
            let Verdict { id, status } = self.call(Request::get(format!("{collection}/verify"))).await?;
            Ok(Token { id, status, collection })
        };
        let as_user: Result<Token> = verify("/user/tokens".into()).await;
        match as_user {
            Err(error) if !error.is_ambiguous() && !error.is_throttled() => verify(self.path("tokens")).await,
            verdict => verdict,
        }
    }

    /// The token's permission groups, or `None` where it may not read them, which is usual.
    pub async fn permission_groups(&self, token: &Token) -> Result<Option<Vec<String>>> {
        match self.call::<Details>(Request::get(format!("{}/{}", token.collection, token.id))).await {
            Ok(details) => {
                let allowing = details.policies.into_iter().filter(|policy| policy.effect == "allow");
                Ok(Some(
                    allowing.flat_map(|policy| policy.permission_groups).map(|group| group.name).collect(),
                ))
            }
            Err(error) if error.is_not_permitted() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Reads the first page of one of the account's collections, to learn whether the token may.
    pub async fn probe(&self, collection: &str) -> Result<()> {
        self.perform(Request::get(self.path(collection))).await
    }

    /// As [`Self::probe`], for a collection of a zone.
    pub async fn probe_zone(&self, zone: &str, collection: &str) -> Result<()> {
        self.perform(Request::get(format!("/zones/{zone}/{collection}"))).await
    }
}

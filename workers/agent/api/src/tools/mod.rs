//! The tools: one for each operation in the catalog, and a fixed few.
//!
//! The only use cases here that write are `commands::request` and `commands::cancel`.

mod arguments;
mod commands;
mod deployments;
mod fit;
mod fixed;
mod fleet;
mod names;
mod operation;
mod page;
mod view;
mod waiting;

use mnemose_domain::principal::{Permission, Principal};
use mnemose_store::{Refusal, Services, StoreError, catalogs};
use serde_json::{Map, Value, json};

use self::{arguments::Arguments, fit::fit, fixed::Fixed, operation::Offer};
use crate::admission::conceal;

const MAX_CAUSE_BYTES: usize = 4 * 1024;

/// The tools of one caller.
pub(crate) struct Toolbox<'a> {
    pub services: &'a Services,
    pub by: Principal,
}

pub(crate) struct Answer {
    /// An object.
    pub content: Value,
    pub is_error: bool,
}

impl Toolbox<'_> {
    pub async fn list(&self) -> Result<Vec<Value>, StoreError> {
        let offers = self.offers().await?;
        Ok(self.fixed().map(Fixed::definition).chain(offers.iter().map(Offer::definition)).collect())
    }

    /// `None` if the caller has no such tool.
    pub async fn call(&self, name: &str, given: Map<String, Value>) -> Option<Answer> {
        let outcome = match self.fixed().find(|tool| tool.name() == name) {
            Some(tool) => {
                let content = async { tool.call(self, &Arguments::new(given, &tool.schema())?).await };
                content.await.map(|content| Answer { content, is_error: false })
            }
            None => match self.offers().await {
                Ok(offers) => offers.iter().find(|offer| offer.tool == name)?.call(self, given).await,
                Err(error) => Err(error.into()),
            },
        };
        Some(outcome.unwrap_or_else(|refusal| self.explain(refusal)))
    }

    fn may_request(&self) -> bool {
        self.by.may(Permission::RequestCommands)
    }

    fn fixed(&self) -> impl Iterator<Item = Fixed> {
        Fixed::ALL.into_iter().filter(|tool| tool.only_reads() || self.may_request())
    }

    async fn offers(&self) -> Result<Vec<Offer>, StoreError> {
        if !self.may_request() {
            return Ok(Vec::new());
        }
        Ok(Offer::all(&catalogs::load(&*self.services.db, self.by.tenant).await?.catalog))
    }

    fn explain(&self, refusal: Refusal) -> Answer {
        let next = match refusal {
            Refusal::Invalid(_) => {
                "Nothing was done. Correct the arguments to fit the tool's schema, and call it again."
            }
            Refusal::NotFound(_) => {
                "Take the id from `list_commands`, `list_incidents` or `list_deployments`."
            }
            Refusal::Conflict(_) => "Nothing was done. Look at how things stand before you try again.",
            Refusal::Forbidden(_) | Refusal::FullTokenNeeded | Refusal::SecondPersonNeeded(_) => {
                "Trying again will not help. Tell the person."
            }
            Refusal::Store(_) => {
                "Try again shortly. A request may have been recorded all the same, so first look in `list_commands`."
            }
        };
        let cause = match refusal {
            Refusal::Store(error) => conceal(self.services, error),
            refusal => refusal.to_string(),
        };
        Answer {
            content: json!({ "error": fit(cause.into(), MAX_CAUSE_BYTES), "next": next }),
            is_error: true,
        }
    }
}

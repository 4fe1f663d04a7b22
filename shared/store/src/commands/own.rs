//! The requests that Mnemose makes itself, as a tenant's built-in operator. Each is committed with the
//! decision that led to it, so none is lost or made twice.

use mnemose_catalog::{Catalog, hosting::Situation};
use mnemose_domain::{
    command::{Command, Grounds},
    id::{CommandId, TenantId},
    lifecycle::Step,
    message::Message,
    principal::Principal,
    request::Request,
    system::Profile,
};

use super::stored;
use crate::{Services, StoreError, change::insert_receipt, database::sql, outbox, transaction::Transaction};

pub(crate) struct Requests<'a> {
    services: &'a Services,
    catalog: &'a Catalog,
    profile: Profile,
    operator: Principal,
    made: Vec<Command>,
}

impl<'a> Requests<'a> {
    pub fn new(services: &'a Services, tenant: TenantId, catalog: &'a Catalog) -> Result<Self, StoreError> {
        let (profile, operator) = (services.profile()?, Principal::operator(tenant));
        Ok(Self { services, catalog, profile, operator, made: Vec::new() })
    }

    /// The error says why the catalog does not allow it.
    pub fn add(&mut self, transaction: &mut Transaction, request: Request) -> Result<CommandId, String> {
        self.add_in(&Situation::default(), transaction, request, None)
    }

    /// For a request that may be on a deployment. It passes the gate at once if it `follows` from another
    /// command, whose approver was told of it.
    pub fn add_in(
        &mut self,
        situation: &Situation,
        transaction: &mut Transaction,
        request: Request,
        follows: Option<CommandId>,
    ) -> Result<CommandId, String> {
        request.check().map_err(|cause| cause.to_string())?;
        let id = self.services.new_id();
        let plan =
            self.catalog.plan_in(situation, id, &request, self.profile).map_err(|cause| cause.to_string())?;
        let (mut command, receipt) =
            Command::request(id, request, plan.terms, &self.operator, transaction.now);
        let step = follows.map(|first| {
            command.advance(&Step::Follow { command: first }, Grounds::default(), transaction.now)
        });
        let passage = step.transpose().map_err(|cause| cause.to_string())?;
        if self.made.is_empty() {
            let Principal { tenant, id, name, role, .. } = &self.operator;
            transaction.write(sql!(
                "INSERT INTO principals (tenant_id, id, name, role, created_at) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING",
                *tenant,
                *id,
                name.as_str(),
                *role,
                transaction.now,
            ));
        }
        transaction.write(stored::insert(&command));
        [receipt].iter().chain(&passage).for_each(|receipt| transaction.write(insert_receipt(receipt)));
        self.made.push(command);
        Ok(id)
    }

    /// For once they are committed.
    pub async fn send(self) {
        let for_runner = self.made.iter().filter(|command| !command.terms.needs_executor());
        let messages: Vec<_> = for_runner
            .map(|command| Message::Command { tenant_id: command.tenant, id: command.id })
            .collect();
        outbox::send(self.services, &*self.services.commands, &messages).await;
    }
}

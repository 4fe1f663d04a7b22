//! One command at a time may change a target. The lock is taken in the batch that starts the command
//! and released in the one that ends it. An interrupted command keeps it until a person has looked.

use mnemose_domain::{
    command::Command,
    id::{CommandId, TenantId},
    lifecycle::State,
    terms::Target,
};
use serde::Deserialize;
use serde_json::json;

use crate::{Rows, Services, Statement, StoreError, commands, database::sql, row};

/// An SQL expression: another command that holds some of what the command `c` changes.
pub(crate) const HOLDER: &str = "(SELECT command_id FROM locks
    WHERE tenant_id = c.tenant_id AND c.environment IS NOT NULL AND command_id <> c.id
      AND target IN (SELECT value FROM json_each(coalesce(c.terms -> '$.target.servers', json_array(c.target)))))";

pub(crate) fn is_held_by_another(command: &Command, target: &Target) -> Statement {
    sql!(
        "EXISTS (SELECT 1 FROM locks WHERE tenant_id = ?1 AND target IN (SELECT value FROM json_each(?2)) AND command_id <> ?3)",
        command.tenant,
        json!(target.parts()),
        command.id,
    )
}

/// A command that is started again holds its lock already.
pub(crate) fn take(command: &Command, target: &Target) -> Statement {
    sql!(
        "INSERT INTO locks (tenant_id, target, command_id) SELECT ?1, value, ?3 FROM json_each(?2) WHERE true ON CONFLICT DO NOTHING",
        command.tenant,
        json!(target.parts()),
        command.id,
    )
}

pub(crate) fn release(command: &Command) -> Option<Statement> {
    let state = command.progress.state;
    let is_settled = state.is_final() && (state != State::Interrupted || command.gate.resolution.is_some());
    let target = command.terms.changed_target().filter(|_| is_settled)?;
    Some(sql!(
        "DELETE FROM locks WHERE tenant_id = ?1 AND target IN (SELECT value FROM json_each(?2)) AND command_id = ?3",
        command.tenant,
        json!(target.parts()),
        command.id,
    ))
}

/// If `command` has just left the line for its target, finds the one that has waited longest.
/// Executors find theirs by themselves.
pub(crate) fn select_next_in_line(command: &Command, from: State) -> Option<Statement> {
    let state = command.progress.state;
    let has_left = !matches!(from, State::Requested | State::AwaitingApproval)
        && (state.is_final() || state == State::AwaitingApproval);
    let target = command.terms.changed_target().filter(|_| has_left && !command.terms.needs_executor())?;
    Some(sql!(
        "SELECT id FROM commands INDEXED BY commands_in_line
         WHERE tenant_id = ?1 AND target = ?2 AND state = 'APPROVED' AND environment IS NOT NULL
           AND NOT EXISTS (SELECT 1 FROM locks WHERE tenant_id = ?1 AND target = ?2)
         ORDER BY requested_at LIMIT 1",
        command.tenant,
        target.id.as_str(),
    ))
}

pub(crate) async fn wake(
    services: &Services,
    tenant: TenantId,
    next_in_line: Rows,
) -> Result<(), StoreError> {
    #[derive(Deserialize)]
    struct Next {
        id: CommandId,
    }
    if let Some(Next { id }) = row::first(next_in_line)? {
        commands::wake(services, tenant, id).await;
    }
    Ok(())
}

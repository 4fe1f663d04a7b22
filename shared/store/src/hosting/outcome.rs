//! What a step's report means for its deployment. These writes join the batch that commits the report, so
//! a deployment moves on when, and only when, its command verifies.

use jiff::Timestamp;
use mnemose_catalog::hosting::{Action, Brief, Stage};
use mnemose_domain::{
    backup::{self, Backup},
    command::Command,
    evidence::Phase,
    id::TenantId,
    lifecycle::State,
    playbook::{Report, Shortfall},
    sighting::INBOX_PATH,
    system::ISSUER_VARIABLE,
};
use serde_json::json;

use crate::{Services, Statement, StoreError, commands::stored::recency, database::sql};

pub(crate) struct Consequences<'a> {
    brief: &'a Brief,
    report: &'a Report,
    phase: Phase,
    backup: Option<Backup>,
    now: Timestamp,
}

pub(crate) fn brief_with_inbox(
    services: &Services,
    tenant: TenantId,
    brief: Brief,
) -> Result<Brief, StoreError> {
    let origin = services.runtime.variable(ISSUER_VARIABLE)?;
    Ok(Brief { inbox: format!("{origin}{INBOX_PATH}{tenant}/{}", brief.record.name), ..brief })
}

impl<'a> Consequences<'a> {
    pub fn of(
        brief: &'a Brief,
        command: &Command,
        (phase, report): (Phase, &'a Report),
        now: Timestamp,
    ) -> Self {
        Self { brief, report, phase, backup: brief.backup_in(command, report, now), now }
    }

    /// A playbook that came through has still failed if it owed a verified backup, and shows none.
    pub fn check(&self) -> Result<(), Shortfall> {
        // Only a release's playbook knows whether there was anything to migrate, and so to back up.
        let is_before_migration = self.brief.action == Action::Release && self.backup.is_some();
        let cause = match &self.backup {
            _ if !self.brief.owes_backup(self.phase) && !is_before_migration => return Ok(()),
            Some(Backup { state: backup::State::Verified, .. }) => return Ok(()),
            Some(Backup { cause, .. }) => {
                format!("the backup did not verify: {}", cause.as_deref().unwrap_or_default())
            }
            None if self.brief.had_nothing_to_back_up(self.report) => return Ok(()),
            None => "its playbook reported no backup".into(),
        };
        Err(Shortfall::Failed(cause))
    }

    /// `command` is as the report leaves it. A backup and a key count even if it has failed.
    pub fn writes(&self, command: &Command) -> Vec<Statement> {
        let (tenant, name) = (command.tenant, self.brief.record.name.as_str());
        let mut writes = Vec::from_iter(self.backup.as_ref().map(|backup| keep_backup(tenant, name, backup)));
        let keys = self.brief.report_keys(self.report);
        writes.extend((!keys.is_empty()).then(|| sql!(
            "INSERT INTO sightings (tenant_id, deployment, server, public_key) SELECT ?1, ?2, key, value FROM json_each(?3) WHERE true
             ON CONFLICT DO UPDATE SET public_key = excluded.public_key",
            tenant,
            name,
            json!(keys),
        )));
        if let Some((text, (branch, pull_request))) =
            self.brief.text.as_deref().zip(Brief::publication(self.report))
        {
            let update = "UPDATE deployments SET branch = ?4, pull_request = ?5 WHERE tenant_id = ?1 AND name = ?2 AND text = ?3";
            writes.push(sql!(update, tenant, name, text, branch, pull_request));
        }
        if command.progress.state == State::Verified && self.brief.action.revises() {
            writes.extend(self.advance(command));
        }
        writes
    }

    fn advance(&self, command: &Command) -> Vec<Statement> {
        let Brief { action, record, retained_until, .. } = self.brief;
        let (tenant, name, next) = (command.tenant, record.name.as_str(), self.brief.stage_after());
        let is_gone = next == Stage::Decommissioned;
        let (releases, reporters) = if is_gone {
            Default::default()
        } else {
            (self.brief.releases_after(command), record.application_servers())
        };
        // A suspension stops the application before it backs up, so that backup misses nothing.
        let since = "coalesce((SELECT taken_at FROM backups WHERE tenant_id = ?1 AND id = ?8), ?4)";
        let stays = "stage = ?3 AND ?7 IS NULL";
        let update = format!(
            "UPDATE deployments SET revision = revision + 1, stage = ?3, since = iif({stays}, since, {since}), releases = ?5,
               provisioned = coalesce(?6, provisioned), retained_until = iif({stays}, retained_until, ?7), is_in_doubt = is_in_doubt AND ?9,
               touched = iif(?6 IS NULL, touched, '[]')
             WHERE tenant_id = ?1 AND name = ?2"
        );
        let provisioned = (*action == Action::Provision).then(|| json!(record));
        vec![
            sql!(
                update,
                tenant,
                name,
                next,
                self.now,
                json!(releases),
                provisioned,
                *retained_until,
                command.id,
                *action == Action::Restore
            ),
            sql!(
                "DELETE FROM sightings WHERE tenant_id = ?1 AND deployment = ?2 AND server NOT IN (SELECT value FROM json_each(?3))",
                tenant,
                name,
                json!(reporters),
            ),
        ]
    }
}

/// The write with which a step that has just ended, having done nobody knows how much, leaves its mark. A
/// teardown must stay free to be tried again.
pub(crate) fn note_mishap(command: &Command) -> Option<Statement> {
    let action = Action::named(&command.request.operation)
        .filter(|action| action.revises() && command.terms.needs_executor())?;
    let is_mishap = match command.progress.state {
        State::Failed | State::Interrupted => command.progress.attempts > 0,
        // The application is stopped again, but what it wrote meanwhile is in no backup.
        State::RolledBack => action == Action::Reactivate,
        _ => false,
    };
    is_mishap.then(|| sql!(
        "UPDATE deployments SET revision = revision + 1, is_in_doubt = is_in_doubt OR (stage = 'suspended' AND ?3),
           provisioned = iif(stage = 'planned' AND ?3, record, provisioned), touched = coalesce(?4, touched)
         WHERE tenant_id = ?1 AND name = ?2",
        command.tenant,
        command.request.target.as_deref(),
        action != Action::Teardown,
        (action == Action::Provision).then(|| json!(command.terms.servers())),
    ))
}

/// A backup of the install knows nothing of what was provisioned, released or reactivated after it.
pub(crate) fn doubt_all() -> Statement {
    sql!("UPDATE deployments SET is_in_doubt = 1")
}

fn keep_backup(tenant: TenantId, deployment: &str, backup: &Backup) -> Statement {
    let Backup { id, state, sha256, bytes, copy, tables, rows, taken_at, verified_at, cause } =
        backup.clone();
    sql!(
        "INSERT INTO backups (tenant_id, id, deployment, state, sha256, bytes, copy, tables, rows, taken_at, recency, verified_at, cause)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
         ON CONFLICT DO UPDATE SET state = ?4, sha256 = ?5, bytes = ?6, copy = ?7, tables = ?8, rows = ?9,
                                   verified_at = coalesce(?12, verified_at), cause = ?13",
        tenant,
        id,
        deployment,
        state,
        sha256,
        bytes.cast_signed(),
        copy,
        tables,
        rows.cast_signed(),
        taken_at,
        format!("{}{id}", recency(taken_at)),
        verified_at,
        cause,
    )
}

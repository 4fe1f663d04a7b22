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
        let cause = match &self.backup {
            _ if !self.brief.owes_backup(self.phase) => return Ok(()),
            Some(Backup { state: backup::State::Verified, .. }) => return Ok(()),
            Some(Backup { cause, .. }) => {
                format!("the backup did not verify: {}", cause.as_deref().unwrap_or_default())
            }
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
        let Brief { action, stage, record, retained_until, .. } = self.brief;
        let (tenant, name, next) =
            (command.tenant, record.name.as_str(), action.after(*stage).unwrap_or(*stage));
        let is_gone = next == Stage::Decommissioned;
        let (releases, reporters) = if is_gone {
            Default::default()
        } else {
            (self.brief.releases_after(command), record.application_servers())
        };
        // The backup that a suspension took is from after the application stopped.
        let since = "iif(stage = ?3, since, coalesce((SELECT taken_at FROM backups WHERE tenant_id = ?1 AND id = ?8), ?4))";
        let update = format!(
            "UPDATE deployments SET revision = revision + 1, stage = ?3, since = {since}, releases = ?5,
               provisioned = coalesce(?6, provisioned), retained_until = iif(stage = ?3, retained_until, ?7)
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
                command.id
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

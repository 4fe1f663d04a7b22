//! Deployments, as they are meant to be. Each change of one is a command.

use async_graphql::{Context, Enum, ID, Object, Result, SimpleObject};
use mnemose_catalog::hosting::Action;
use mnemose_domain::backup;
use mnemose_store::hosting::{self, Entry};
use serde_json::{Value, json};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    sightings::Instance,
};
use crate::call::act;

#[derive(Default)]
pub(crate) struct DeploymentQuery;

#[Object]
impl DeploymentQuery {
    /// The tenant's deployments, by name.
    async fn deployments(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<DeploymentConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| hosting::list(services, by.tenant, &paging).await).await
    }

    /// One deployment.
    async fn deployment(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Its id.")] name: String,
    ) -> Result<Deployment> {
        act(context, async |services, by| hosting::find(services, by.tenant, &name).await).await
    }

    /// The record that a template and a form make, to be requested with `deployment.declare`. It changes nothing.
    async fn compose_deployment(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The name of a DeploymentTemplate.")] template: String,
        #[graphql(
            desc = "Any part of a record, with its `name`. What is blank takes the template's value, and `false` leaves out a section."
        )]
        form: Value,
    ) -> Result<Composition> {
        act(context, async |services, by| {
            let record = hosting::compose(services, by.tenant, &template, &form).await?;
            Ok(Composition { text: record.to_text(), record: json!(record) })
        })
        .await
    }

    /// A deployment's backups, newest first.
    async fn backups(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The deployment's id.")] deployment: String,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<BackupConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| {
            hosting::backups(&*services.db, by.tenant, &deployment, &paging).await
        })
        .await
    }
}

struct Deployment(Entry);

connection!(DeploymentConnection of Deployment);

impl From<Entry> for Deployment {
    fn from(entry: Entry) -> Self {
        Self(entry)
    }
}

/// One instance of an application. All but `instances` is intent.
#[Object]
impl Deployment {
    /// Its id.
    async fn name(&self) -> &str {
        &self.0.instance.record.name
    }

    /// The record's note for readers.
    async fn description(&self) -> &str {
        &self.0.instance.record.description
    }

    /// Its public host.
    async fn domain(&self) -> Option<&str> {
        Some(&self.0.instance.record.web.as_ref()?.domain)
    }

    /// Where it is in its life.
    async fn stage(&self) -> Stage {
        self.0.instance.stage.into()
    }

    /// When it came to that stage.
    async fn since(&self) -> DateTime {
        DateTime(self.0.instance.since)
    }

    /// The hosting operations that its stage allows.
    async fn possible_actions(&self) -> Vec<String> {
        Action::ALL
            .into_iter()
            .filter(|action| self.0.instance.allows(*action).is_ok())
            .map(Action::name)
            .collect()
    }

    /// Its record, as `deployment.declare` takes it.
    async fn record(&self) -> Value {
        json!(self.0.instance.record)
    }

    /// Its record's file, as it was approved.
    async fn text(&self) -> &str {
        &self.0.instance.text
    }

    /// Whether its servers were last brought to this very record.
    async fn is_provisioned(&self) -> bool {
        self.0.instance.is_provisioned()
    }

    /// The releases that it can roll back to, at most 50. The first is the current one.
    async fn releases(&self) -> &[String] {
        &self.0.instance.releases
    }

    /// While it is suspended, the end of its grace period.
    async fn retained_until(&self) -> Option<DateTime> {
        self.0.instance.retained_until.map(DateTime)
    }

    /// The branch to which an executor has committed this record.
    async fn branch(&self) -> Option<&str> {
        self.0.branch.as_deref()
    }

    /// The URL of that branch's pull request.
    async fn pull_request(&self) -> Option<&str> {
        self.0.pull_request.as_deref()
    }

    /// What each of its application's servers, at most 20, last reported.
    async fn instances(&self) -> Vec<Instance> {
        self.0
            .observations
            .iter()
            .map(|(server, seen)| Instance::of(&self.0.instance, server, seen.as_ref()))
            .collect()
    }

    /// Links to its logs in Grafana: three, or none.
    async fn log_links(&self) -> Vec<LogLink> {
        let links = self.0.instance.record.log_links().unwrap_or_default();
        links.into_iter().map(|link| LogLink { title: link.title.into(), url: link.url }).collect()
    }

    /// If it has no such links, a sentence that names the field to set.
    async fn log_links_hint(&self) -> Option<String> {
        self.0.instance.record.log_links().err()
    }
}

/// Where a deployment is in its life.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_catalog::hosting::Stage")]
enum Stage {
    /// It has a record, and has not been provisioned.
    Planned,
    /// It is meant to be running.
    Live,
    /// It is stopped, and serves a notice. Nothing is deleted.
    Suspended,
    /// It has been torn down.
    Decommissioned,
}

/// A view of a deployment's logs.
#[derive(SimpleObject)]
struct LogLink {
    /// What it shows.
    title: String,
    /// Where it is.
    url: String,
}

/// A record that has not been filed.
#[derive(SimpleObject)]
struct Composition {
    /// The `record` to give to `deployment.declare`.
    record: Value,
    /// Its file, byte for byte as approval will write it.
    text: String,
}

/// A copy of a deployment's data.
#[derive(SimpleObject)]
struct Backup {
    /// The id of the command that took it.
    id: ID,
    /// Whether it is known to restore.
    state: BackupState,
    /// Why it is only STORED.
    cause: Option<String>,
    /// When it was taken.
    taken_at: DateTime,
    /// When it was last restored whole.
    verified_at: Option<DateTime>,
    /// Where it is kept, off the server.
    copy: String,
    /// The dump's digest.
    sha256: String,
    /// The dump's size.
    bytes: f64,
    /// How many tables it holds.
    tables: u32,
    /// How many rows those hold.
    rows: f64,
}

connection!(BackupConnection of Backup);

impl From<backup::Backup> for Backup {
    fn from(backup: backup::Backup) -> Self {
        let backup::Backup { id, state, sha256, bytes, copy, tables, rows, taken_at, verified_at, cause } =
            backup;
        let (taken_at, verified_at) = (DateTime(taken_at), verified_at.map(DateTime));
        // GraphQL's integers have only 32 bits.
        let (bytes, rows) = (bytes as f64, rows as f64);
        Self {
            id: id.into(),
            state: state.into(),
            cause,
            taken_at,
            verified_at,
            copy,
            sha256,
            bytes,
            tables,
            rows,
        }
    }
}

/// Whether a backup is known to restore.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "backup::State")]
enum BackupState {
    /// It was copied, and has not been restored, or did not restore whole.
    Stored,
    /// It was restored into a scratch database, with the same tables and row counts.
    Verified,
}

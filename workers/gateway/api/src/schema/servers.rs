//! The fleet, and the executors that reach it.

use async_graphql::{Context, Enum, ID, Object, Result, SimpleObject};
use mnemose_store::{executors, servers};
use serde_json::Value;

use super::{
    connection::{connection, paging},
    date_time::DateTime,
};
use crate::call::act;

#[derive(Default)]
pub(crate) struct ServerQuery;

#[Object]
impl ServerQuery {
    /// The servers that `apply` found in the inventories, by name.
    async fn servers(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<ServerConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| servers::list(&*services.db, by.tenant, &paging).await).await
    }

    /// The executors that have enrolled and whose token still works, by name.
    async fn executors(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<ExecutorConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| executors::list(services, by.tenant, &paging).await).await
    }
}

/// A host in an Ansible inventory.
#[derive(SimpleObject)]
struct Server {
    /// Its name there.
    name: String,
    /// The fleet that declares the inventory.
    fleet: String,
    /// What policies know it by.
    environment: String,
    /// The groups that hold it, at any depth. The catalog's size bounds them.
    groups: Vec<String>,
    /// Its `mnemose` variable.
    vars: Value,
    /// What was last seen of it, by each operation that has looked. The catalog's size bounds them.
    readings: Vec<Reading>,
}

connection!(ServerConnection of Server);

impl From<servers::Server> for Server {
    fn from(servers::Server { declared, environment, readings }: servers::Server) -> Self {
        Self {
            name: declared.name,
            fleet: declared.fleet,
            environment,
            groups: declared.groups,
            vars: declared.vars.into(),
            readings: readings.into_iter().map(Into::into).collect(),
        }
    }
}

/// The latest result, for one server, of a drift audit or of a read that keeps it.
#[derive(SimpleObject)]
struct Reading {
    /// The operation that looked.
    operation: String,
    /// What it found.
    status: ReadingStatus,
    /// When.
    observed_at: DateTime,
    /// The command whose evidence shows it.
    command_id: ID,
    /// What a read gave, or an audit's counts of `changed` and `unpredicted` tasks.
    data: Value,
    /// Why it is UNKNOWN.
    cause: Option<String>,
}

impl From<servers::Reading> for Reading {
    fn from(reading: servers::Reading) -> Self {
        Self {
            operation: reading.operation,
            status: reading.status.into(),
            observed_at: DateTime(reading.observed_at),
            command_id: reading.command_id.into(),
            data: reading.data,
            cause: reading.cause,
        }
    }
}

/// What a look at a server found.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_store::servers::Status")]
enum ReadingStatus {
    /// A read gave its data.
    Read,
    /// An audit found nothing to change.
    InSync,
    /// An audit found something to change.
    Drifted,
    /// The latest try failed.
    Unknown,
}

/// A `mnemose executor` on a management host.
#[derive(SimpleObject)]
struct Executor {
    /// Its member's id.
    id: ID,
    /// Its member's name.
    name: String,
    /// Whether it has called lately, and has not said that it was stopping.
    online: bool,
    /// When it last called, to within a minute.
    last_seen_at: DateTime,
    /// Its release of Mnemose.
    version: String,
    /// Its release of ansible-core.
    ansible_version: String,
    /// The age recipient that secrets are sealed to.
    public_key: String,
}

connection!(ExecutorConnection of Executor);

impl From<executors::Executor> for Executor {
    fn from(executor: executors::Executor) -> Self {
        Self {
            id: executor.id.into(),
            name: executor.name,
            online: executor.is_online,
            last_seen_at: DateTime(executor.seen_at),
            version: executor.version,
            ansible_version: executor.ansible_version,
            public_key: executor.public_key,
        }
    }
}

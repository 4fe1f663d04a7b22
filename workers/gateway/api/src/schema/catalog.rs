//! What a tenant has declared.

use async_graphql::{Context, Enum, Object, Result, SimpleObject};
use mnemose_catalog::{BUILTINS, diff, hosting, resource};
use mnemose_store::{
    catalogs::{self, Applied, Difference},
    history,
};
use serde_json::{Value, json};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
};
use crate::{call::act, error::refused};

#[derive(Default)]
pub(crate) struct CatalogQuery;

#[Object]
impl CatalogQuery {
    /// The catalog that was last applied.
    async fn catalog(&self, context: &Context<'_>) -> Result<Catalog> {
        act(context, async |services, by| Ok(Catalog(catalogs::load(&*services.db, by.tenant).await?))).await
    }

    /// What `applyCatalog` would change. It changes nothing itself.
    async fn compare_catalog(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A whole catalog, in the form of `Catalog.document`.")] document: Value,
    ) -> Result<CatalogDifference> {
        act(context, async |services, by| catalogs::compare(&*services.db, by.tenant, document).await).await
    }
}

#[derive(Default)]
pub(crate) struct CatalogMutation;

#[Object]
impl CatalogMutation {
    /// Replaces the catalog. Waiting commands whose operation, target or policy it changes become void.
    async fn apply_catalog(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A whole catalog of up to 200 KiB, in the form of `Catalog.document`.")]
        document: Value,
        #[graphql(desc = "The `version` that `compareCatalog` gave. A newer catalog is a CONFLICT.")]
        base_version: u32,
    ) -> Result<CatalogDifference> {
        act(context, async |services, by| catalogs::apply(services, by, document, base_version).await).await
    }
}

struct Catalog(Applied);

/// Everything that may be requested, and the rules that govern it.
#[Object]
impl Catalog {
    /// Counts the times that it was changed; 0 before the first.
    async fn version(&self) -> u32 {
        self.0.version
    }

    /// When this version was applied.
    async fn applied_at(&self) -> Option<DateTime> {
        self.0.applied_at.map(DateTime)
    }

    /// All of it: `format`, and lists of `origins`, `targets`, `operations`, `policies`,
    /// `notifications`, `fleets`, `alertRules`, `schedules`, `healthChecks`, `models`, `hosting` and `deploymentTemplates` as a project's files declare them; and the `servers` and
    /// `repository` that `apply` found.
    async fn document(&self) -> Value {
        json!(self.0.catalog)
    }

    /// The built-in operations, hosting's if it is enabled, then the declared ones that are not its steps.
    async fn operations(
        &self,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<OperationConnection> {
        let builtins = BUILTINS.into_iter().map(|builtin| Operation {
            name: builtin.name().into(),
            description: builtin.description().into(),
            risk: builtin.risk().into(),
            input_schema: builtin.input().to_json(),
            targets: Vec::new(),
            runs_on: RunsOn::Runner,
            acts_on_deployment: false,
        });
        let catalog = &self.0.catalog;
        let all = builtins
            .chain(catalog.hosting_actions().map(Operation::from))
            .chain(catalog.own_operations().map(Operation::from));
        Ok(paging(first, after)?.of("operations", all).map_err(refused)?.into())
    }

    /// How an operation has fared in an environment since its declaration last changed.
    async fn track_record(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The operation's name.")] operation: String,
        #[graphql(desc = "An environment of its targets.")] environment: String,
    ) -> Result<TrackRecord> {
        let catalog = &self.0.catalog;
        let digest = catalog.operation_digest(&operation);
        let record: history::TrackRecord = act(context, async |services, by| {
            Ok(history::track_record(&*services.db, by.tenant, (&operation, &digest), &environment).await?)
        })
        .await?;
        let policies = catalog.policies.iter();
        let mut policies = policies.filter(|policy| {
            policy.operation.as_ref() == Some(&operation) && policy.environment == environment
        });
        Ok(TrackRecord {
            approved_and_verified: record.approved_and_verified,
            unattended_and_verified: record.unattended_and_verified,
            not_verified: record.not_verified,
            runs_needed: policies.find_map(|policy| Some(policy.autonomy.as_ref()?.verified_runs)),
            suspended_because: record.suspended_because,
        })
    }
}

/// Something that may be requested.
#[derive(SimpleObject)]
struct Operation {
    /// What `requestCommand` takes.
    name: String,
    /// What it does.
    description: String,
    /// What it takes to run it.
    risk: Risk,
    /// The JSON Schema of its input.
    input_schema: Value,
    /// The ids of the targets that it may act on. An executor's may act on any part of them.
    targets: Vec<String>,
    /// What runs it.
    runs_on: RunsOn,
    /// Whether its target is a deployment.
    acts_on_deployment: bool,
}

/// What runs an operation.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
enum RunsOn {
    /// It is built in, or made of HTTP requests.
    Runner,
    /// It is an Ansible playbook.
    Executor,
}

connection!(OperationConnection of Operation);

impl From<&resource::Operation> for Operation {
    fn from(operation: &resource::Operation) -> Self {
        Self {
            name: operation.name.clone(),
            description: operation.description.clone(),
            risk: operation.risk.into(),
            input_schema: operation.input.to_json(),
            targets: operation.targets.clone(),
            runs_on: if operation.ansible.is_some() { RunsOn::Executor } else { RunsOn::Runner },
            acts_on_deployment: false,
        }
    }
}

impl From<hosting::Action> for Operation {
    fn from(action: hosting::Action) -> Self {
        Self {
            name: action.name(),
            description: action.description().into(),
            risk: action.risk().into(),
            input_schema: action.input().to_json(),
            targets: Vec::new(),
            runs_on: if action == hosting::Action::Declare { RunsOn::Runner } else { RunsOn::Executor },
            acts_on_deployment: true,
        }
    }
}

/// What it takes to run an operation.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::terms::Risk")]
pub(super) enum Risk {
    /// It changes nothing, and runs at once.
    Read,
    /// It waits for a person, unless a policy licenses it.
    Mutating,
    /// It waits for a person to type its target's id.
    Destructive,
}

/// How near an operation is to running unattended in one environment.
#[derive(SimpleObject)]
struct TrackRecord {
    /// The runs that earn autonomy.
    approved_and_verified: u32,
    /// The runs that a policy licensed, and that verified.
    unattended_and_verified: u32,
    /// The runs that failed, were rolled back or were interrupted.
    not_verified: u32,
    /// How many approved and verified runs its policy asks for; null if no policy grants autonomy.
    runs_needed: Option<u32>,
    /// Why nothing runs unattended until an approved run verifies; null if that is not so.
    suspended_because: Option<String>,
}

/// How one catalog differs from another.
#[derive(SimpleObject)]
struct CatalogDifference {
    /// The version that holds now.
    version: u32,
    /// One for each resource that differs. The catalog's size bounds them.
    changes: Vec<CatalogChange>,
}

impl From<Difference> for CatalogDifference {
    fn from(Difference { version, changes }: Difference) -> Self {
        Self { version, changes: changes.into_iter().map(Into::into).collect() }
    }
}

/// A resource that is added, changed or removed.
#[derive(SimpleObject)]
struct CatalogChange {
    /// The `kind` of a declared resource, such as `Operation`; or `Server` or `Repository`.
    kind: String,
    /// Its name.
    name: String,
    /// As it was; null if it is new.
    before: Option<Value>,
    /// As it is to be; null if it is removed.
    after: Option<Value>,
    /// Whether it loosens the rules, and so needs a second person under the `prod` profile.
    loosens: bool,
    /// What must not be overlooked, such as a lowered risk or a POST that needs no approval.
    warnings: Vec<String>,
}

impl From<diff::Change> for CatalogChange {
    fn from(diff::Change { kind, name, before, after, loosens, warnings }: diff::Change) -> Self {
        Self { kind: format!("{kind:?}"), name, before, after, loosens, warnings }
    }
}

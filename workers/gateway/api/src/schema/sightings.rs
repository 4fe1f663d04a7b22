//! What deployments' servers report of themselves.

use async_graphql::{Context, Enum, Object, Result, SimpleObject};
use mnemose_catalog::hosting as intent;
use mnemose_domain::sighting;
use mnemose_store::hosting::{self, Observation};

use super::{
    connection::{connection, paging},
    date_time::DateTime,
};
use crate::call::act;

#[derive(Default)]
pub(crate) struct SightingQuery;

#[Object]
impl SightingQuery {
    /// The modules of which the instances do not all report one known version, by name.
    async fn disagreements(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<DisagreementConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| hosting::disagreements(services, by.tenant, &paging).await).await
    }

    /// The log lines in the last reports of a deployment's servers: the newest 200, newest first.
    async fn deployment_logs(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The deployment's id.")] deployment: String,
        #[graphql(default, desc = "Text that a line must hold, in any case.")] search: String,
    ) -> Result<Vec<LogLine>> {
        act(context, async |services, by| {
            let lines = hosting::logs(services, by.tenant, &deployment, &search).await?.into_iter();
            let show = |(server, sighting::LogLine { at, component, text })| LogLine {
                at: DateTime(at),
                server,
                component,
                text,
            };
            Ok(lines.map(show).collect::<Vec<_>>())
        })
        .await
    }
}

/// A deployment on one server, as that last reported it.
#[derive(SimpleObject)]
pub(super) struct Instance {
    /// The server's name.
    server: String,
    /// How far the rest can be believed.
    standing: ReportStanding,
    /// When it last reported.
    reported_at: Option<DateTime>,
    /// The release that it runs; null if that is unknown.
    release: Option<String>,
    /// How its report differs from the intent. Empty if it has not reported, which is no agreement.
    differences: Vec<String>,
    /// What it runs, within a report's 8 KiB; null if it has not reported.
    modules: Option<Vec<Module>>,
}

/// How far an instance's report can be believed.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
enum ReportStanding {
    /// It has never reported.
    NotReported,
    /// It has missed three reports, so this is how it was.
    Stale,
    /// It has reported lately.
    Current,
}

/// Something that an instance runs.
#[derive(SimpleObject)]
struct Module {
    /// Its name.
    name: String,
    /// Null if the instance cannot say.
    version: Option<String>,
}

impl Instance {
    pub(super) fn of(intent: &intent::Instance, server: &str, seen: Option<&Observation>) -> Self {
        let module = |(name, version): (&String, &Option<String>)| Module {
            name: name.clone(),
            version: version.clone(),
        };
        Self {
            server: server.into(),
            standing: match seen {
                None => ReportStanding::NotReported,
                Some(seen) if seen.reporter.is_stale => ReportStanding::Stale,
                Some(_) => ReportStanding::Current,
            },
            reported_at: seen.map(|seen| DateTime(seen.reporter.reported_at)),
            release: seen.and_then(|seen| seen.sighting.release.clone()),
            differences: seen.map(|seen| intent.differences(server, &seen.sighting)).unwrap_or_default(),
            modules: seen.map(|seen| seen.sighting.modules.iter().map(module).collect()),
        }
    }
}

/// A module that differs between instances, or whose version one cannot say.
#[derive(SimpleObject)]
struct Disagreement {
    /// Its name.
    module: String,
    /// Each instance that has it, by version. A tenant has at most 2,000.
    sightings: Vec<ModuleSighting>,
}

/// One instance's version of a module.
#[derive(SimpleObject)]
struct ModuleSighting {
    /// Null if it is unknown.
    version: Option<String>,
    /// The deployment's id.
    deployment: String,
    /// The server that reported it.
    server: String,
    /// When.
    reported_at: DateTime,
    /// Whether that is too long ago to be believed.
    is_stale: bool,
}

connection!(DisagreementConnection of Disagreement);

impl From<sighting::Disagreement<hosting::Reporter>> for Disagreement {
    fn from(sighting::Disagreement { module, versions }: sighting::Disagreement<hosting::Reporter>) -> Self {
        let sightings = versions.into_iter().flat_map(|(version, reporters)| {
            reporters.into_iter().map(
                move |hosting::Reporter { deployment, server, reported_at, is_stale }| ModuleSighting {
                    version: version.clone(),
                    deployment,
                    server,
                    reported_at: DateTime(reported_at),
                    is_stale,
                },
            )
        });
        Self { module, sightings: sightings.collect() }
    }
}

/// A line that a component logged.
#[derive(SimpleObject)]
struct LogLine {
    /// When, by the server's clock.
    at: DateTime,
    /// Where.
    server: String,
    /// Which component.
    component: String,
    /// What it said.
    text: String,
}

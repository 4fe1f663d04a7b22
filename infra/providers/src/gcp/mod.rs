//! Google Cloud: a pool that trusts the gateway's tokens, a service account to act as, and its bucket.

mod access;
mod calls;
mod client;
mod design;
mod grant;
mod names;
mod project;
mod refusal;
mod settings;

use std::collections::BTreeMap;

use async_trait::async_trait;
use google_cloud_auth::credentials::Credentials;
use mnemose_domain::cloud;

use self::{access::Access, project::Project};
use crate::{Change, Config, Context, Failure, Goal, Outputs, Provider, Registration, Result, Setting};

/// By default, it uses Application Default Credentials and the process's environment.
#[derive(Default)]
pub struct Gcp {
    access: Access,
}

impl Gcp {
    /// One that looks nowhere for credentials or endpoints.
    pub fn new(credentials: Credentials, variables: BTreeMap<String, String>) -> Self {
        Self { access: Access { credentials: Ok(credentials).into(), variables: Some(variables) } }
    }
}

#[async_trait(?Send)]
impl Provider for Gcp {
    fn name(&self) -> &'static str {
        cloud::GCP
    }

    fn settings(&self) -> &'static [Setting] {
        settings::ALL
    }

    fn check(&self, config: &Config) -> Vec<Failure> {
        settings::project(config).err().into_iter().chain(settings::location(config).err()).collect()
    }

    async fn plan(&self, context: &Context<'_>, goal: Goal) -> Result<Vec<Change>> {
        if goal == Goal::Absent && !settings::names_a_project(context) {
            return Ok(Vec::new());
        }
        Project::open(&self.access, context).await?.plan(goal).await
    }

    async fn apply(&self, context: &Context<'_>, change: &Change) -> Result<()> {
        Project::open(&self.access, context).await?.make(change, Goal::Present).await
    }

    async fn destroy(&self, context: &Context<'_>, change: &Change) -> Result<()> {
        Project::open(&self.access, context).await?.make(change, Goal::Absent).await
    }

    async fn outputs(&self, context: &Context<'_>) -> Result<Outputs> {
        let names = Project::open(&self.access, context).await?.design.names;
        let resources = [
            ("project", names.project.clone()),
            ("identityProvider", names.provider()),
            ("serviceAccount", names.email()),
            ("bucket", names.bucket.clone()),
        ];
        Ok(Outputs {
            resources: resources.map(|(name, value)| (name.to_owned(), value)).into(),
            registration: Some(Registration {
                title: "Google Cloud",
                act_as: names.email(),
                identity_provider: Some(names.provider()),
                project_id: names.project,
            }),
        })
    }
}

//! The stand-in's project, with the provider pointed at it.

use google_cloud_auth::credentials::user_account;
use mnemose_providers::{Gcp, Goal, Provider};
use serde_json::{Value, json};

use crate::{installation::Installation, stand_in::StandIn};

pub struct Project {
    pub stand_in: StandIn,
    pub gcp: Gcp,
}

/// Where the environment's resources are in the API.
pub struct Paths {
    pub pool: String,
    pub provider: String,
    pub account: String,
    pub bucket: String,
    /// The service account, as a policy names it.
    pub member: String,
}

pub fn provider_from(greeting: &Value) -> Gcp {
    let credentials = user_account::Builder::new(greeting["credentials"].clone()).build().unwrap();
    Gcp::new(credentials, serde_json::from_value(greeting["variables"].clone()).unwrap())
}

impl Project {
    pub fn start() -> Self {
        let stand_in = StandIn::start("gcp");
        Self { gcp: provider_from(&stand_in.greeting), stand_in }
    }

    /// Empties the project, then reaches each goal in turn.
    pub async fn after(&self, goals: &[Goal]) -> Installation {
        self.stand_in.control("reset", json!({})).await;
        let installation =
            Installation::new(&[("enableGcpExtension", "true"), ("gcpProject", "example-project")]);
        for &goal in goals {
            installation.reach(&self.gcp, goal).await.unwrap();
        }
        installation
    }

    pub async fn outline(&self) -> Value {
        self.stand_in.control("outline", json!({})).await
    }

    pub async fn as_owner(&self, method: &str, path: &str, body: Value) -> Value {
        self.stand_in.control("call", json!({ "method": method, "path": path, "body": body })).await
    }

    pub async fn paths(&self, installation: &Installation) -> Paths {
        let resources = self.gcp.outputs(&installation.context()).await.unwrap().resources;
        let provider = format!("/v1/{}", resources["identityProvider"]);
        Paths {
            pool: provider.split_once("/providers/").unwrap().0.into(),
            provider,
            account: format!("/v1/projects/example-project/serviceAccounts/{}", resources["serviceAccount"]),
            bucket: format!("/storage/v1/b/{}", resources["bucket"]),
            member: format!("serviceAccount:{}", resources["serviceAccount"]),
        }
    }
}

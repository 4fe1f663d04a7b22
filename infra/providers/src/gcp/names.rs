//! What an environment's resources are called in one project.

use sha2::{Digest, Sha256};

pub const PROVIDER_ID: &str = "gateway";

pub struct Names {
    pub project: String,
    project_number: String,
    /// Of both the pool and the service account. The latter allows only 30 characters.
    pub id: String,
    /// It leaves out the environment's name, which may hold a word that Cloud Storage forbids.
    pub bucket: String,
}

impl Names {
    pub fn new(project: &str, project_number: &str, environment: &str) -> Self {
        let digest = hex::encode(&Sha256::digest(environment)[..6]);
        let start: String = environment.chars().take(10).collect();
        Self {
            project: project.into(),
            project_number: project_number.into(),
            id: format!("mnemose-{start}-{digest:.11}"),
            bucket: format!("mnemose-{project_number}-{digest}"),
        }
    }

    pub fn pools(&self) -> String {
        format!("projects/{}/locations/global/workloadIdentityPools", self.project_number)
    }

    pub fn pool(&self) -> String {
        format!("{}/{}", self.pools(), self.id)
    }

    pub fn provider(&self) -> String {
        format!("{}/providers/{PROVIDER_ID}", self.pool())
    }

    pub fn principal(&self, subject: &str) -> String {
        format!("principal://iam.googleapis.com/{}/subject/{subject}", self.pool())
    }

    pub fn email(&self) -> String {
        format!("{}@{}.iam.gserviceaccount.com", self.id, self.project)
    }

    pub fn accounts(&self) -> String {
        format!("projects/{}/serviceAccounts", self.project)
    }

    pub fn account(&self) -> String {
        format!("{}/{}", self.accounts(), self.email())
    }
}

//! What the account has.

use serde::Deserialize;

use super::{
    MARK_TAG,
    client::{Call, Iam, List, MISSING},
};
use crate::Result;

pub struct Live {
    /// All of them, since only its tag tells which was made for an earlier issuer.
    pub providers: Vec<OidcProvider>,
    pub role: Option<Role>,
    /// The ARNs of the role's managed policies.
    pub attached: Vec<String>,
    /// The names of its inline policies.
    pub inline: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct OidcProvider {
    /// Without the scheme.
    pub url: String,
    #[serde(rename = "ClientIDList", default)]
    pub client_ids: List<String>,
    #[serde(default)]
    pub tags: List<Tag>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Role {
    pub arn: String,
    /// Percent-encoded JSON.
    pub assume_role_policy_document: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub max_session_duration: String,
    #[serde(default)]
    pub tags: List<Tag>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Tag {
    key: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
pub struct FoundRole {
    #[serde(rename = "Role")]
    pub role: Role,
}

#[derive(Deserialize)]
struct Providers {
    #[serde(rename = "OpenIDConnectProviderList", default)]
    list: List<Named>,
}

#[derive(Deserialize)]
struct Named {
    #[serde(rename = "Arn", alias = "PolicyArn")]
    arn: String,
}

impl List<Tag> {
    pub fn bear(&self, mark: &str) -> bool {
        self.member.iter().any(|tag| tag.key.eq_ignore_ascii_case(MARK_TAG) && tag.value == mark)
    }
}

pub async fn observe(iam: &Iam<'_>, role_name: &str) -> Result<Live> {
    let mut live = Live {
        providers: Vec::new(),
        role: role(iam, role_name).await?,
        attached: Vec::new(),
        inline: Vec::new(),
    };
    // This list is not paged.
    let listed = iam.read::<Providers>(Call::new("ListOpenIDConnectProviders", &[])).await?;
    for Named { arn } in listed.into_iter().flat_map(|providers| providers.list.member) {
        live.providers.extend(provider(iam, &arn).await?);
    }
    if live.role.is_some() {
        let attached = iam.list::<Named>("ListAttachedRolePolicies", role_name).await?;
        live.attached = attached.into_iter().map(|policy| policy.arn).collect();
        live.inline = iam.list("ListRolePolicies", role_name).await?;
    }
    Ok(live)
}

pub async fn provider(iam: &Iam<'_>, arn: &str) -> Result<Option<OidcProvider>> {
    iam.read(Call::new("GetOpenIDConnectProvider", &[("OpenIDConnectProviderArn", arn)]).tolerating(MISSING))
        .await
}

pub async fn role(iam: &Iam<'_>, name: &str) -> Result<Option<Role>> {
    let found =
        iam.read::<FoundRole>(Call::new("GetRole", &[("RoleName", name)]).tolerating(MISSING)).await?;
    Ok(found.map(|found| found.role))
}

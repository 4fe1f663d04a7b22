//! The calls that make each planned change.

use mnemose_domain::cloud::AWS_AUDIENCE;

use super::{
    MARK_TAG,
    client::{Call, EXISTS, Iam, MISSING},
    live::{self, FoundRole},
    plan::{
        self, ACCOUNT, ATTACHMENT, CLIENT_IDS, DESCRIPTION, INLINE_POLICY, LONGEST_SESSION, PROVIDER, ROLE,
        TRUST,
    },
    role_name,
};
use crate::{Action, Change, Context, Failure, Fields, Result};

/// What IAM says of a trust policy that names a provider of which it has not yet heard.
const UNKNOWN_PRINCIPAL: &str = "MalformedPolicyDocument";

pub async fn apply(iam: &Iam<'_>, context: &Context<'_>, change: &Change) -> Result<()> {
    let (name, mark) = (role_name(context), context.mark());
    let role = ("RoleName", name.as_str());
    let (tag, value) = (("Tags.member.1.Key", MARK_TAG), ("Tags.member.1.Value", mark.as_str()));
    let wanted = |field| change.to.get(field).map_or("", String::as_str);
    let differs = |field| change.from.get(field) != change.to.get(field);
    let (description, session) =
        (("Description", wanted(DESCRIPTION)), ("MaxSessionDuration", wanted(LONGEST_SESSION)));

    match (change.kind, change.action) {
        // The note is all that it needs, and every change begins with that.
        (ACCOUNT, _) => {}
        (PROVIDER, Action::Create) => {
            let url = ("Url", context.baseline.issuer.as_str());
            let provider = [url, ("ClientIDList.member.1", AWS_AUDIENCE), tag, value];
            iam.change(Call::new("CreateOpenIDConnectProvider", &provider).tolerating(EXISTS)).await?;
        }
        (PROVIDER, _) => set_client_ids(iam, change).await?,
        (ROLE, Action::Create) => {
            let whole = [role, ("AssumeRolePolicyDocument", wanted(TRUST)), description, session, tag, value];
            let create = Call::new("CreateRole", &whole).tolerating(EXISTS).outwaiting(UNKNOWN_PRINCIPAL);
            // Either a reply was lost, or someone else has taken the name since the plan.
            if !iam.change(create).await? {
                let found = iam.read::<FoundRole>(Call::new("GetRole", &[role]).outwaiting(MISSING)).await?;
                found.filter(|found| found.role.tags.bear(&mark)).ok_or_else(|| plan::namesake(&name))?;
            }
        }
        (ROLE, Action::Adopt) => drop(iam.change(Call::new("TagRole", &[role, tag, value])).await?),
        (ROLE, _) => {
            if differs(TRUST) {
                let trust = [role, ("PolicyDocument", wanted(TRUST))];
                iam.change(Call::new("UpdateAssumeRolePolicy", &trust).outwaiting(UNKNOWN_PRINCIPAL)).await?;
            }
            if differs(DESCRIPTION) || differs(LONGEST_SESSION) {
                iam.change(Call::new("UpdateRole", &[role, description, session])).await?;
            }
        }
        (ATTACHMENT, _) => {
            let attachment = [role, ("PolicyArn", &change.name)];
            iam.change(Call::new("AttachRolePolicy", &attachment).outwaiting(MISSING)).await?;
        }
        _ => return Err(unplanned(change)),
    }
    Ok(())
}

pub async fn destroy(iam: &Iam<'_>, context: &Context<'_>, change: &Change) -> Result<()> {
    let (name, mark) = (role_name(context), context.mark());
    let (role, subject) = (("RoleName", name.as_str()), change.name.as_str());
    let arn = iam.caller.arn_of("oidc-provider", subject);
    let (action, parameters) = match change.kind {
        PROVIDER => ("DeleteOpenIDConnectProvider", vec![("OpenIDConnectProviderArn", arn.as_str())]),
        ROLE => ("DeleteRole", vec![role]),
        ATTACHMENT => ("DetachRolePolicy", vec![role, ("PolicyArn", subject)]),
        INLINE_POLICY => ("DeleteRolePolicy", vec![role, ("PolicyName", subject)]),
        _ => return Err(unplanned(change)),
    };
    let tags = match change.kind {
        PROVIDER => live::provider(iam, &arn).await?.map(|provider| provider.tags),
        ROLE => live::role(iam, &name).await?.map(|role| role.tags),
        _ => None,
    };
    if tags.is_some_and(|tags| !tags.bear(&mark)) {
        return Err(Failure::unmarked(change.kind, subject));
    }
    iam.change(Call::new(action, &parameters).tolerating(MISSING).outwaiting("DeleteConflict"))
        .await
        .map(drop)
}

async fn set_client_ids(iam: &Iam<'_>, change: &Change) -> Result<()> {
    let ids = |fields: &Fields| {
        let ids = fields.get(CLIENT_IDS).and_then(|list| serde_json::from_str::<Vec<String>>(list).ok());
        ids.ok_or_else(|| unplanned(change))
    };
    let (from, to) = (ids(&change.from)?, ids(&change.to)?);
    let arn = iam.caller.arn_of("oidc-provider", &change.name);
    let (add, remove) = ("AddClientIDToOpenIDConnectProvider", "RemoveClientIDFromOpenIDConnectProvider");
    for (action, these, unless) in [(add, &to, &from), (remove, &from, &to)] {
        for id in these.iter().filter(|id| !unless.contains(id)) {
            iam.change(Call::new(action, &[("OpenIDConnectProviderArn", &arn), ("ClientID", id)])).await?;
        }
    }
    Ok(())
}

fn unplanned(change: &Change) -> Failure {
    Failure::new(
        format!("the AWS extension plans no such change to {} {}", change.kind, change.name),
        "plan again",
    )
}

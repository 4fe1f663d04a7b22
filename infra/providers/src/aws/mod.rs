//! AWS: an OIDC provider for the gateway's tokens, and a role that only the system tenant can assume.

mod access;
mod client;
mod live;
mod plan;
mod steps;

use std::cell::OnceCell;

use async_trait::async_trait;
use aws_config::{BehaviorVersion, SdkConfig};
use mnemose_domain::cloud;

use self::{
    access::Access,
    client::{Caller, Iam},
};
use crate::{Change, Config, Context, Failure, Goal, Outputs, Provider, Registration, Result, Setting};

const POLICIES: Setting = Setting::List("awsPolicies");
const ACCOUNT_NOTE: &str = "account";
/// The tag whose value is the mark.
const MARK_TAG: &str = "mnemose";

/// By default it is configured as AWS's own tools are.
#[derive(Default)]
pub struct Aws {
    config: Option<SdkConfig>,
    session: OnceCell<(Access, Caller)>,
}

impl Aws {
    /// Uses these credentials and endpoints, and looks for no others.
    pub fn configured(config: SdkConfig) -> Self {
        Self { config: Some(config), session: OnceCell::new() }
    }

    /// IAM, in the account that was noted, if any was.
    async fn iam<'a>(&'a self, context: &'a Context<'a>) -> Result<Iam<'a>> {
        let (access, caller) = match self.session.get() {
            Some(session) => session,
            None => {
                let access = match &self.config {
                    Some(config) => Access::find(config).await?,
                    None => Access::find(&aws_config::load_defaults(BehaviorVersion::latest()).await).await?,
                };
                let caller = Caller::ask(context.wire, &access).await?;
                self.session.get_or_init(|| (access, caller))
            }
        };
        match context.notes.get(ACCOUNT_NOTE) {
            Some(noted) if noted != caller.account => Err(Failure::new(
                format!(
                    "the extension is in the AWS account {noted}, but the credentials are for {}",
                    caller.account
                ),
                format!("use credentials for {noted}; to move, switch the extension off with those first"),
            )),
            _ => Ok(Iam { wire: context.wire, access, caller }),
        }
    }

    async fn iam_to_change<'a>(&'a self, context: &'a Context<'a>) -> Result<Iam<'a>> {
        let iam = self.iam(context).await?;
        context.note(ACCOUNT_NOTE, Some(&iam.caller.account)).await?;
        Ok(iam)
    }
}

#[async_trait(?Send)]
impl Provider for Aws {
    fn name(&self) -> &'static str {
        cloud::AWS
    }

    fn settings(&self) -> &'static [Setting] {
        &[Setting::Switch("enableAwsExtension"), POLICIES]
    }

    fn check(&self, config: &Config) -> Vec<Failure> {
        let refuse = |text| {
            Failure::new(
                format!("{text:?} in {} is not the ARN of a managed policy", POLICIES.name()),
                "write it like arn:aws:iam::aws:policy/ReadOnlyAccess",
            )
        };
        config.list(&POLICIES).into_iter().filter(|text| !is_policy(text)).map(refuse).collect()
    }

    async fn plan(&self, context: &Context<'_>, goal: Goal) -> Result<Vec<Change>> {
        let iam = self.iam(context).await?;
        let live = live::observe(&iam, &role_name(context)).await?;
        match goal {
            Goal::Present => plan::install(context, iam.caller, &live),
            Goal::Absent => Ok(plan::removal(context, &live)),
        }
    }

    async fn apply(&self, context: &Context<'_>, change: &Change) -> Result<()> {
        steps::apply(&self.iam_to_change(context).await?, context, change).await
    }

    async fn destroy(&self, context: &Context<'_>, change: &Change) -> Result<()> {
        steps::destroy(&self.iam_to_change(context).await?, context, change).await
    }

    async fn outputs(&self, context: &Context<'_>) -> Result<Outputs> {
        let (iam, name) = (self.iam(context).await?, role_name(context));
        // An adopted role may have a path, which is part of its ARN.
        let found = live::role(&iam, &name).await?;
        let role = found.map_or_else(|| iam.caller.arn_of("role", &name), |role| role.arn);
        let account = iam.caller.account.clone();
        let provider = iam.caller.arn_of("oidc-provider", issuer_name(context));
        let resources = [("account", account.clone()), ("oidcProvider", provider), ("role", role.clone())];
        Ok(Outputs {
            resources: resources.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            registration: Some(Registration {
                title: "Amazon Web Services",
                project_id: account,
                act_as: role,
                identity_provider: None,
            }),
        })
    }
}

fn role_name(context: &Context<'_>) -> String {
    format!("mnemose-{}", context.environment)
}

/// IAM knows an issuer by its URL less the scheme.
fn issuer_name<'a>(context: &Context<'a>) -> &'a str {
    let issuer = &context.baseline.issuer;
    issuer.split_once("://").map_or(issuer, |(_, name)| name)
}

fn is_policy(text: &str) -> bool {
    let ["arn", "aws" | "aws-us-gov", "iam", "", owner, resource] = text.split(':').collect::<Vec<_>>()[..]
    else {
        return false;
    };
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'*');
    (owner == "aws" || cloud::is_aws_account(owner)) && resource.strip_prefix("policy/").is_some_and(is_name)
}

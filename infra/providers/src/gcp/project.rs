//! Looks at the project, and changes it one call at a time.

use http::Method;
use jiff::{SignedDuration, Timestamp};
use mnemose_domain::cloud::is_label;
use serde_json::{Value, json};

use super::{
    access::{Access, Service},
    client::{Call, Client, patience, unreadable},
    design::{Design, Live, Part},
    names::{Names, PROVIDER_ID},
    refusal::Refusal,
    settings,
};
use crate::{Action, Change, Context, Failure, Goal, Result};

/// Until when a service account that we asked for may exist unseen. Without it, a destroy just after a
/// crash would leave the account behind.
const UNSEEN_NOTE: &str = "accountUnseenUntil";
const LONGEST_UNSEEN: SignedDuration = SignedDuration::from_mins(2);
/// About half a minute, for which a listed service account may be denied to us because it is new.
const DENIALS_OUTWAITED: usize = 6;
const PROJECT: &str = "GCP project";

pub struct Project<'a> {
    client: Client<'a>,
    pub design: Design<'a>,
}

impl<'a> Project<'a> {
    pub async fn open(access: &'a Access, context: &'a Context<'a>) -> Result<Self> {
        let id = settings::project_in_use(context)?;
        let client = Client { access, wire: context.wire };
        let call = Call::new(
            Service::Projects,
            Method::GET,
            format!("projects/{id}"),
            "resourcemanager.projects.get",
        );
        let project = client.read(&call).await?;
        let number = project["name"].as_str().and_then(|name| name.strip_prefix("projects/"));
        let number = number.filter(|number| is_label(number)).ok_or_else(|| unreadable(&call))?;
        if project["state"] != "ACTIVE" {
            let remedy = format!("run `gcloud projects undelete {id}`, then try again");
            return Err(Failure::new(format!("the GCP project {id} is being deleted"), remedy));
        }
        Ok(Self { client, design: Design { context, names: Names::new(&id, number, context.environment) } })
    }

    pub async fn plan(&self, goal: Goal) -> Result<Vec<Change>> {
        let mut standing = Vec::new();
        let mut changes = Vec::new();
        for part in Part::ALL.into_iter().filter(|part| goal == Goal::Present || Part::REMOVED.contains(part))
        {
            let can_exist = part.needs().iter().all(|needed| standing.contains(needed));
            let live = if can_exist { self.observe_settled(part).await? } else { None };
            standing.extend(live.as_ref().filter(|live| !live.is_deleted()).map(|_| part));
            changes.extend(self.design.change(part, live.as_ref(), goal)?);
        }
        if goal == Goal::Absent {
            changes.sort_by_key(|change| Part::REMOVED.iter().position(|part| part.kind() == change.kind));
        }
        // The state was lost. Without the note, another gcpProject would leave this project's trust behind.
        if goal == Goal::Present && changes.is_empty() && !settings::is_noted(self.design.context) {
            changes.push(Change::bare(Action::Adopt, PROJECT, &self.design.names.project));
        }
        Ok(changes)
    }

    pub async fn make(&self, change: &Change, goal: Goal) -> Result<()> {
        let Design { context, names } = &self.design;
        settings::note_project(context, &names.project).await?;
        if change.kind == PROJECT {
            return Ok(());
        }
        let part = Part::ALL.into_iter().find(|part| part.kind() == change.kind);
        let part = part.ok_or_else(|| Failure::new(format!("GCP has no {}", change.kind), "plan again"))?;
        if part == Part::Account && change.action == Action::Create {
            context.note(UNSEEN_NOTE, Some(&(Timestamp::now() + LONGEST_UNSEEN).to_string())).await?;
        }
        self.reach(part, goal).await?;
        if part == Part::Account {
            context.note(UNSEEN_NOTE, None).await?;
        }
        Ok(())
    }

    /// Looks again after each call. So a lost reply, a stale etag and a slow IAM all come to the same.
    async fn reach(&self, part: Part, goal: Goal) -> Result<()> {
        let mut last: Option<(Call, Option<Refusal>)> = None;
        for wait in patience() {
            let live = self.observe(part).await?;
            let is_anothers = |live: &Live| !live.is_deleted() && !self.design.is_ours(part, live);
            if goal == Goal::Absent && live.as_ref().is_some_and(is_anothers) {
                return Err(Failure::unmarked(part.kind(), &self.design.name(part)));
            }
            if self.design.change(part, live.as_ref(), goal)?.is_none() {
                return Ok(());
            }
            let call = match (goal, &live) {
                (Goal::Absent, _) => Some(self.design.call(part, Method::DELETE, "", "delete")),
                (Goal::Present, Some(live)) => Some(self.design.repair(part, live)),
                (Goal::Present, None) => self.design.creation(part)?,
            };
            let repeated =
                last.as_ref().filter(|(made, _)| Some(made) == call.as_ref()).map(|(_, refusal)| refusal);
            match (call, repeated) {
                (_, Some(Some(refusal))) if !refusal.may_pass => {
                    return Err(self.explain(part, goal, live.is_some(), refusal));
                }
                (None, _) | (_, Some(None)) => self.client.wire.pause(wait).await,
                (Some(call), _) => {
                    let outcome = self.client.send(&call).await?;
                    match &outcome {
                        Ok(reply) => self.client.finish(&call, reply.clone()).await?,
                        Err(refusal) if refusal.may_pass => self.client.wire.pause(wait).await,
                        Err(_) => {}
                    }
                    last = Some((call, outcome.err()));
                }
            }
        }
        let cause =
            format!("GCP does not yet show the change to the {} {}", part.kind(), self.design.name(part));
        Err(last
            .and_then(|(_, refusal)| refusal)
            .map_or(Failure::new(cause, "try again later"), |refusal| refusal.failure))
    }

    fn explain(&self, part: Part, goal: Goal, exists: bool, refusal: &Refusal) -> Failure {
        let bucket = &self.design.names.bucket;
        match (part, refusal.status, goal) {
            (Part::Bucket, 409, Goal::Absent) => Failure::new(
                format!(
                    "the GCP bucket {bucket} holds objects, so it was kept; the trust in this environment is revoked"
                ),
                format!(
                    "copy what you need, run `gcloud storage rm --all-versions 'gs://{bucket}/**'`, then try again"
                ),
            ),
            (Part::Bucket, 409, Goal::Present) if !exists => Failure::new(
                format!("a bucket of another GCP project has the name {bucket}"),
                "delete that bucket, or use another project or environment name",
            ),
            _ => refusal.failure.clone(),
        }
    }

    async fn observe_settled(&self, part: Part) -> Result<Option<Live>> {
        let note = self.design.context.notes.get(UNSEEN_NOTE).filter(|_| part == Part::Account);
        let until: Option<Timestamp> = note.and_then(|note| note.parse().ok());
        let mut waits = patience().take_while(|_| until.is_some_and(|until| Timestamp::now() < until));
        loop {
            match (self.observe(part).await?, waits.next()) {
                (None, Some(wait)) => self.client.wire.pause(wait).await,
                (live, _) => return Ok(live),
            }
        }
    }

    async fn observe(&self, part: Part) -> Result<Option<Live>> {
        let (client, design) = (&self.client, &self.design);
        let found = match part {
            Part::Pool | Part::Provider => client.find(&design.call(part, Method::GET, "", "get")).await?,
            Part::Account => self.find_on_account(&design.call(part, Method::GET, "", "get")).await?,
            Part::Trust => {
                let suffix = ":getIamPolicy?options.requestedPolicyVersion=3";
                self.find_on_account(&design.call(part, Method::POST, suffix, "getIamPolicy").with(json!({})))
                    .await?
            }
            Part::Bucket => self.bucket().await?,
            Part::BucketRole => {
                client
                    .find(&design.call(
                        part,
                        Method::GET,
                        "/iam?optionsRequestedPolicyVersion=3",
                        "getIamPolicy",
                    ))
                    .await?
            }
        };
        let Some(resource) = found else { return Ok(None) };
        let mut live = Live { resource, rivals: Vec::new() };
        if part == Part::Pool && !live.is_deleted() {
            live.rivals = self.rivals().await?;
        }
        Ok(Some(live))
    }

    /// IAM may answer 403 for an account that is deleted or very new. Only the project's list tells
    /// that from a permission that is lacking.
    async fn find_on_account(&self, call: &Call) -> Result<Option<Value>> {
        let names = &self.design.names;
        let path = format!("{}?pageSize=100", names.accounts());
        let list = Call { path, ..self.design.call(Part::Account, Method::GET, "", "list") };
        let mut waits = patience().take(DENIALS_OUTWAITED);
        loop {
            let refusal = match self.client.send(call).await? {
                Ok(found) => return Ok(Some(found)),
                Err(refusal) if refusal.status == 404 => return Ok(None),
                Err(refusal) if refusal.status == 403 => refusal,
                Err(refusal) => return Err(refusal.failure),
            };
            let accounts = self.client.list(&list, "accounts").await?;
            if !accounts.iter().any(|account| account["email"] == names.email()) {
                return Ok(None);
            }
            self.client.wire.pause(waits.next().ok_or(refusal.failure)?).await;
        }
    }

    /// From the project's list: asked for by name, it might be another project's.
    async fn bucket(&self) -> Result<Option<Value>> {
        let Names { project, bucket, .. } = &self.design.names;
        let call = Call::new(
            Service::Storage,
            Method::GET,
            format!("b?project={project}&prefix={bucket}"),
            "storage.buckets.list",
        );
        Ok(self.client.list(&call, "items").await?.into_iter().find(|found| found["name"] == **bucket))
    }

    async fn rivals(&self) -> Result<Vec<String>> {
        let path = format!("{}/providers?pageSize=100", self.design.names.pool());
        let call = Call { path, ..self.design.call(Part::Provider, Method::GET, "", "list") };
        let providers = self.client.list(&call, "workloadIdentityPoolProviders").await?;
        let enabled = providers.iter().filter(|provider| provider["disabled"] != true);
        let ids = enabled.filter_map(|provider| provider["name"].as_str()?.rsplit('/').next());
        Ok(ids.filter(|&id| id != PROVIDER_ID).map(Into::into).collect())
    }
}

//! From what the account has to the changes that it needs. No I/O.

use mnemose_domain::cloud::AWS_AUDIENCE;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{
    ACCOUNT_NOTE, POLICIES,
    client::Caller,
    issuer_name,
    live::{Live, OidcProvider, Role},
    role_name,
};
use crate::{Action, Change, Context, Failure, Fields, Result, fields};

pub const ACCOUNT: &str = "AWS account";
pub const PROVIDER: &str = "AWS OIDC provider";
pub const ROLE: &str = "AWS role";
pub const ATTACHMENT: &str = "AWS policy attachment";
pub const INLINE_POLICY: &str = "AWS inline policy";

/// A JSON array, since a client id may hold any character.
pub const CLIENT_IDS: &str = "client ids";
pub const TRUST: &str = "trust policy";
pub const DESCRIPTION: &str = "description";
pub const LONGEST_SESSION: &str = "longest session";

/// The role loses what it must not have before it is trusted, and the old issuer goes once nothing names it.
pub fn install(context: &Context<'_>, caller: &Caller, live: &Live) -> Result<Vec<Change>> {
    let (name, issuer, mark) = (role_name(context), issuer_name(context), context.mark());
    let current = live.providers.iter().find(|provider| provider.url == issuer);
    let mut changes = Vec::from_iter(provider_change(issuer, current, &mark));

    match &live.role {
        Some(role) if role.tags.bear(&mark) => {}
        Some(_) if context.adopt => changes.push(Change::bare(Action::Adopt, ROLE, &name)),
        Some(_) => return Err(namesake(&name)),
        None => {}
    }
    let wanted = context.config.list(&POLICIES);
    changes.extend(policy_removals(live, &wanted));
    changes.extend(Change::between(
        ROLE,
        &name,
        live.role.as_ref().map(role_fields),
        Some(wanted_role(context, caller)),
    ));
    let mut held: Vec<&str> = live.attached.iter().map(String::as_str).collect();
    for policy in wanted {
        if !is_among(policy, &held) {
            changes.push(Change::bare(Action::Create, ATTACHMENT, policy));
            held.push(policy);
        }
    }
    changes.extend(provider_removals(live, &mark).filter(|change| change.name != issuer));

    // The state was lost. Without the note, a later run could look in another account and find nothing to remove.
    if changes.is_empty() && context.notes.get(ACCOUNT_NOTE).is_none() {
        changes.push(Change::bare(Action::Adopt, ACCOUNT, &caller.account));
    }
    Ok(changes)
}

pub fn removal(context: &Context<'_>, live: &Live) -> Vec<Change> {
    let mark = context.mark();
    let mut changes = Vec::new();
    if live.role.as_ref().is_some_and(|role| role.tags.bear(&mark)) {
        changes.extend(policy_removals(live, &[]));
        changes.push(Change::bare(Action::Delete, ROLE, &role_name(context)));
    }
    changes.extend(provider_removals(live, &mark));
    changes
}

pub fn namesake(role: &str) -> Failure {
    Failure::new(
        format!("the AWS role {role} exists, and this install did not make it"),
        "remove it, or take it over with `mnemose install --adopt`, which replaces its trust and its policies",
    )
}

/// An account has one provider for each URL. So another's is shared: it only ever gains our client id.
fn provider_change(issuer: &str, live: Option<&OidcProvider>, mark: &str) -> Option<Change> {
    let shared = live.filter(|provider| !provider.tags.bear(mark));
    let mut wanted = shared.map(|provider| provider.client_ids.member.clone()).unwrap_or_default();
    if !wanted.iter().any(|id| id == AWS_AUDIENCE) {
        wanted.push(AWS_AUDIENCE.into());
    }
    let shown = |ids: &[String]| fields([(CLIENT_IDS, &json!(ids))]);
    Change::between(
        PROVIDER,
        issuer,
        live.map(|provider| shown(&provider.client_ids.member)),
        Some(shown(&wanted)),
    )
}

fn provider_removals(live: &Live, mark: &str) -> impl Iterator<Item = Change> {
    let ours = live.providers.iter().filter(move |provider| provider.tags.bear(mark));
    ours.map(|provider| Change::bare(Action::Delete, PROVIDER, &provider.url))
}

fn policy_removals(live: &Live, kept: &[&str]) -> impl Iterator<Item = Change> {
    let attached = live.attached.iter().filter(move |policy| !is_among(policy, kept));
    let inline = live.inline.iter().map(|name| Change::bare(Action::Delete, INLINE_POLICY, name));
    attached.map(|policy| Change::bare(Action::Delete, ATTACHMENT, policy)).chain(inline)
}

/// IAM does not tell names apart by their case.
fn is_among(policy: &str, policies: &[&str]) -> bool {
    policies.iter().any(|other| other.eq_ignore_ascii_case(policy))
}

fn wanted_role(context: &Context<'_>, caller: &Caller) -> Fields {
    let issuer = issuer_name(context);
    let trust = json!({
        "Version": "2012-10-17",
        "Statement": [{
            "Effect": "Allow",
            "Principal": { "Federated": caller.arn_of("oidc-provider", issuer) },
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": { "StringEquals": {
                format!("{issuer}:aud"): AWS_AUDIENCE,
                format!("{issuer}:sub"): context.subject(),
            } },
        }],
    });
    let description = format!("Assumed by the approved operations of Mnemose {}", context.environment);
    fields([(TRUST, &canonical(trust)), (DESCRIPTION, &description), (LONGEST_SESSION, &3600)])
}

fn role_fields(role: &Role) -> Fields {
    let text = percent_decode_str(&role.assume_role_policy_document).decode_utf8_lossy();
    let trust = serde_json::from_str(&text).map_or_else(|_| text.to_string(), canonical);
    fields([(TRUST, &trust), (DESCRIPTION, &role.description), (LONGEST_SESSION, &role.max_session_duration)])
}

/// IAM may reorder a policy's keys, and writes a list of one as its item.
fn canonical(policy: Value) -> String {
    fn shortest(value: Value) -> Value {
        match value {
            Value::Array(mut items) if items.len() == 1 && items.iter().all(Value::is_string) => {
                items.remove(0)
            }
            Value::Array(items) => items.into_iter().map(shortest).collect(),
            Value::Object(entries) => {
                entries.into_iter().map(|(key, value)| (key, shortest(value))).collect()
            }
            other => other,
        }
    }
    let mut policy = shortest(policy);
    if let Some(only) = policy.get_mut("Statement").filter(|statements| statements.is_object()) {
        *only = json!([only.take()]);
    }
    policy.sort_all_objects();
    policy.to_string()
}

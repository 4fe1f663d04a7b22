//! The sentence of each [`Act`](crate::act::Act). It reads the stored form, which may be an earlier
//! release's.

use serde_json::Value;

use super::phrase::{listed, quoted, saying, shown};

/// Gives `None` for a kind that this release does not know.
pub(super) fn sentence(who: &str, act: &Value) -> Option<String> {
    let text = |field: &str| act[field].as_str().map_or_else(|| shown(&act[field]), str::to_owned);
    let (name, reason) = (quoted(&text("name")), saying(act["reason"].as_str()));
    let deed = match act["kind"].as_str()? {
        "create-tenant" => format!("created the tenant {}, named {name}", text("slug")),
        "update-tenant" => {
            let changed = ["name", "tier", "status"].into_iter().filter(|field| !act[field].is_null());
            let changes: Vec<_> = changed.map(|field| format!("{field} to {}", shown(&act[field]))).collect();
            if changes.is_empty() {
                "updated the tenant, changing nothing".into()
            } else {
                format!("set the tenant's {}", changes.join(" and its "))
            }
        }
        "freeze" => format!("froze the tenant{reason}"),
        "unfreeze" => format!("unfroze the tenant{reason}"),
        "restore" => {
            let taken = text("backupTakenAt");
            return Some(format!(
                "The tenant was restored from a backup taken at {taken}, and lost all that came after"
            ));
        }
        "add-member" => format!("added the member {name} as {}", text("role")),
        "set-role" => format!("gave the member {} the role {}", text("member"), text("role")),
        "remove-member" => format!("removed the member {}", text("member")),
        "issue-token" => {
            format!("issued the token {name}, of {} scope, to the member {}", text("scope"), text("member"))
        }
        "revoke-token" => format!("revoked the token {}", text("token")),
        "set-flag" => match act["enabled"].as_bool() {
            Some(enabled) => {
                format!("turned the flag {} {}", text("key"), if enabled { "on" } else { "off" })
            }
            None => format!("removed the flag {}", text("key")),
        },
        "set-cors-origins" => format!("set the sites that may call the API to {}", text("origins")),
        "publish-artifact" => format!("published the artifact {} for {}", text("key"), text("provider")),
        "set-artifact" => format!("made the artifact {} {}", text("key"), text("status").replace('-', " ")),
        "delegate-project" => {
            let acting = act["actAs"].as_str().map(|identity| format!(", to act there as {identity}"));
            let project = quoted(&text("projectId"));
            format!("delegated the {} project {project}{}", text("provider"), acting.unwrap_or_default())
        }
        "rotate-issuer-key" if act["withdrawn"] == true => {
            "withdrew and replaced all of the issuer's keys".into()
        }
        "rotate-issuer-key" => "rotated the issuer's key".into(),
        "revoke-project" => format!("revoked the cloud project {}", text("project")),
        "apply-catalog" => {
            let changes = act["changes"].as_array().map(|changes| listed(changes.iter().map(change)));
            format!("applied version {} of the catalog: {}", text("version"), changes.unwrap_or_default())
        }
        "set-secret" => format!("set the secret {}, for {} only", text("name"), text("origin")),
        "remove-secret" => format!("removed the secret {}", text("name")),
        "enrol-executor" => format!("enrolled as an executor, with the key {}", text("publicKey")),
        "replay-dead-letter" => {
            format!("replayed the dead letter {} of {}", text("messageId"), text("queue"))
        }
        "propose" => {
            format!("asked for a second person, to {} (proposal {})", text("summary"), text("proposal"))
        }
        "countersign" => format!("countersigned the proposal {}", text("proposal")),
        "enact" => format!("carried out the countersigned proposal {}", text("proposal")),
        "refuse-request" => format!("asked to run {}, and was refused: {}", text("operation"), text("cause")),
        "refuse-call" => format!("tried to make a change, and was refused: {}", text("cause")),
        "refuse-approval" => format!("tried to approve the command, and was refused: {}", text("cause")),
        "cool-down" => format!(
            "let the incident {} wait until {}, since its alert {} was answered lately",
            text("incident"),
            text("until"),
            quoted(&text("alert"))
        ),
        "answer-alert" => {
            let rule = act["rule"].as_str().map_or("no rule".into(), |rule| format!("the rule {rule}"));
            format!(
                "took up the incident {}, whose alert {} matches {rule}",
                text("incident"),
                shown(&act["alert"]["labels"])
            )
        }
        "consult-model" => {
            format!("asked the model {} about the incident {}", text("model"), text("incident"))
        }
        "escalate" => format!("handed the incident {} to a person: {}", text("incident"), text("cause")),
        "clear-incident" => {
            format!("said that the alert of the incident {} has cleared{reason}", text("incident"))
        }
        "close-incident" => format!(
            "closed the incident {}, since its alert {} has cleared",
            text("incident"),
            quoted(&text("alert"))
        ),
        "skip-schedule" => format!("skipped a turn of the schedule {}: {}", text("name"), text("cause")),
        "late-result" => {
            return Some(
                "An attempt reported after it had been cancelled or taken for dead, which decides nothing"
                    .into(),
            );
        }
        "manual-change" => {
            let target = act["target"].as_str().map(|target| format!(" to {target}")).unwrap_or_default();
            format!(
                "reported an unverified change{target}, made by hand: {}{reason}",
                quoted(&text("summary"))
            )
        }
        _ => return None,
    };
    Some(format!("{who} {deed}"))
}

fn change(change: &Value) -> String {
    let verb = match (&change["before"], &change["after"]) {
        (Value::Null, _) => "added",
        (_, Value::Null) => "removed",
        _ => "changed",
    };
    let [kind, name] = ["kind", "name"].map(|field| change[field].as_str().unwrap_or_default());
    format!("{verb} the {} {name}", kind.replace("Rule", " rule").replace("Check", " check").to_lowercase())
}

//! Our one binding in an IAM policy that others may share.

use serde_json::{Value, json};

pub struct Grant {
    pub role: &'static str,
    pub member: String,
    pub sole: Sole,
}

/// Which side of the binding may have no other partner.
pub enum Sole {
    /// Nobody else holds the role.
    Member,
    /// The member holds no other role.
    Role,
}

impl Grant {
    fn governs(&self, binding: &Value, member: &Value) -> bool {
        let member = member.as_str().unwrap_or_default();
        match self.sole {
            Sole::Member => binding["role"] == self.role,
            // A deleted account of ours leaves its name behind in this form.
            Sole::Role => member == self.member || member.starts_with(&format!("deleted:{}?", self.member)),
        }
    }

    pub fn wanted(&self) -> String {
        format!("{} for {}", self.role, self.member)
    }

    /// What the policy has in the place of [`Self::wanted`].
    pub fn found_in(&self, policy: &Value) -> Option<String> {
        let mut found = Vec::new();
        for binding in items(&policy["bindings"]) {
            let role = binding["role"].as_str().unwrap_or_default();
            let condition = if binding["condition"].is_null() { "" } else { " on a condition" };
            let members = items(&binding["members"]).filter(|member| self.governs(binding, member));
            found.extend(
                members.filter_map(Value::as_str).map(|member| format!("{role} for {member}{condition}")),
            );
        }
        (!found.is_empty()).then(|| found.join(", "))
    }

    /// Its etag is kept, so that a change made meanwhile is not overwritten.
    pub fn put_in(&self, policy: &Value) -> Value {
        let mut bindings: Vec<Value> = Vec::new();
        for binding in items(&policy["bindings"]) {
            let members: Vec<_> =
                items(&binding["members"]).filter(|member| !self.governs(binding, member)).collect();
            if !members.is_empty() {
                let mut kept = binding.clone();
                kept["members"] = json!(members);
                bindings.push(kept);
            }
        }
        bindings.push(json!({ "role": self.role, "members": [self.member] }));
        // Only version 3 keeps other people's conditions.
        json!({ "version": 3, "etag": policy["etag"], "bindings": bindings })
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

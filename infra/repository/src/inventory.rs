//! Takes from an inventory all that may leave the machine: names, groups and the `mnemose` variable.

use std::collections::{BTreeMap, BTreeSet};

use mnemose_catalog::fleet::{ALL, Server};
use serde_json::{Map, Value};

use crate::Error;

/// Wraps text that Ansible will not take for a template.
const UNSAFE: &str = "__ansible_unsafe";
const ENCRYPTED: &str =
    "holds an encrypted value; it is sent to the control plane, so keep secrets out of it";
const TEMPLATED: &str =
    "holds a template, which is not filled in when the inventory is read; write the value itself";
const NO_MAPPING: &str = "must be a mapping, such as {\"environment\": \"staging\"}";

/// The servers in the JSON that `ansible-inventory --list` printed, sorted by name.
pub fn servers_of(fleet: &str, listing: &[u8]) -> Result<Vec<Server>, Error> {
    let mut groups: Map<String, Value> = serde_json::from_slice(listing).map_err(|_| Error::NotAListing)?;
    let meta = groups.remove("_meta").ok_or(Error::NotAListing)?;

    let (mut homes, mut parents) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for (group, members) in &groups {
        for (key, holders) in [("hosts", &mut homes), ("children", &mut parents)] {
            for member in members[key].as_array().into_iter().flatten() {
                let name = member.get(UNSAFE).unwrap_or(member).as_str().ok_or(Error::NotAListing)?;
                holders.entry(name).or_default().push(group.as_str());
            }
        }
    }
    let servers = homes.into_iter().map(|(name, mut pending)| {
        let mut groups = BTreeSet::new();
        while let Some(group) = pending.pop() {
            if groups.insert(group) {
                pending.extend(parents.get(group).into_iter().flatten());
            }
        }
        let groups = groups.into_iter().filter(|group| ![ALL, "ungrouped"].contains(group)).map(Into::into);
        let vars = match plain(&meta["hostvars"][name]["mnemose"]) {
            Ok(Value::Null) => Map::new(),
            Ok(Value::Object(vars)) => vars,
            other => {
                return Err(Error::Variable {
                    server: name.into(),
                    fault: other.err().unwrap_or(NO_MAPPING),
                });
            }
        };
        Ok(Server { name: name.into(), fleet: fleet.into(), groups: groups.collect(), vars })
    });
    servers.collect()
}

fn plain(value: &Value) -> Result<Value, &'static str> {
    let text = value.get(UNSAFE).unwrap_or(value).as_str();
    if text.is_some_and(|text| text.starts_with("$ANSIBLE_VAULT;") || text.starts_with("ENC[AES256_GCM,")) {
        return Err(ENCRYPTED);
    }
    match (value, text) {
        (Value::String(text), _) if ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark)) => {
            Err(TEMPLATED)
        }
        (_, Some(text)) => Ok(text.into()),
        (Value::Array(items), _) => items.iter().map(plain).collect(),
        (Value::Object(fields), _) if fields.contains_key("__ansible_vault") => Err(ENCRYPTED),
        (Value::Object(fields), _) => {
            fields.iter().map(|(key, field)| Ok((key.clone(), plain(field)?))).collect()
        }
        _ => Ok(value.clone()),
    }
}

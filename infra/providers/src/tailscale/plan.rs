//! What takes a tailnet to the goal.

use super::{
    key::{Key, Wanted},
    policy::{Entry, OWNER, Tag},
};
use crate::{Action, Change, Result, fields};

pub const TAG: &str = "Tailscale tag";
pub const KEY: &str = "Tailscale auth key";

pub struct Live {
    pub entry: Option<Entry>,
    /// The usable key whose secret we hold.
    pub held: Option<Key>,
    /// Usable keys of ours whose secrets were lost or replaced.
    pub strays: Vec<Key>,
}

impl Live {
    pub fn has_ours(&self) -> bool {
        self.has_our_tag() || self.held.is_some() || !self.strays.is_empty()
    }

    fn has_our_tag(&self) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.is_ours)
    }

    pub fn to_present(&self, tag: &Tag, wanted: &Wanted, adopt: bool) -> Result<Vec<Change>> {
        let owners = |owners: &str| fields([("owners", &owners)]);
        let from = self.entry.as_ref().map(|entry| owners(&entry.owners.join(", ")));
        let tagging = match from {
            Some(_) if !self.has_our_tag() && !adopt => return Err(tag.taken()),
            Some(from) if !self.has_our_tag() => Some(Change {
                action: Action::Adopt,
                kind: TAG,
                name: tag.name.clone(),
                from,
                to: owners(OWNER),
            }),
            from => Change::between(TAG, &tag.name, from, Some(owners(OWNER))),
        };
        let key = match &self.held {
            Some(held) => Change::between(KEY, &held.id, Some(held.fields()), Some(wanted.fields())),
            None => Change::between(KEY, &format!("for {}", tag.name), None, Some(wanted.fields())),
        };
        Ok(self.strays.iter().map(revocation).chain(tagging).chain(key).collect())
    }

    /// Keys go first, so that a rule which holds on to the tag keeps no key alive.
    pub fn to_absent(&self, tag: &Tag) -> Vec<Change> {
        let keys = self.strays.iter().chain(&self.held).map(revocation);
        keys.chain(self.has_our_tag().then(|| Change::bare(Action::Delete, TAG, &tag.name))).collect()
    }
}

fn revocation(key: &Key) -> Change {
    Change::bare(Action::Delete, KEY, &key.id)
}

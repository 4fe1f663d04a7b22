use super::Planner;
use crate::Problem;
use crate::blueprint::Worker;
use crate::observe::{Inventory, Live};
use crate::resource::{Address, Kind};
use crate::state::{Claim, Ownership};

/// Whose the thing at an address is.
pub(crate) enum Standing<'a> {
    Absent,
    /// A data store that we made is gone.
    Vanished,
    Ours(&'a Live),
    Foreign(&'a Live),
}

impl<'a> Standing<'a> {
    pub fn of(address: &Address, inventory: &'a Inventory, owned: &Ownership) -> Self {
        let claim = owned.claim_on(address);
        let Some(live) = inventory.resources.get(address) else {
            let was_made = matches!(claim, Some(Claim::Made(_)));
            return if was_made && address.kind.holds_data() { Self::Vanished } else { Self::Absent };
        };
        let is_ours = match claim {
            // Whatever consumes our queue is ours to replace; the queue's own standing guards the rest.
            _ if address.kind == Kind::Consumer => {
                Self::of(&Kind::Queue.named(&address.name), inventory, owned).ours().is_some()
            }
            Some(Claim::Made(id)) => *id == live.id,
            Some(Claim::Intended) => !live.is_unmarked,
            None => false,
        };
        if is_ours { Self::Ours(live) } else { Self::Foreign(live) }
    }

    pub fn ours(self) -> Option<&'a Live> {
        if let Self::Ours(live) = self { Some(live) } else { None }
    }
}

pub(super) fn foreign(address: &Address, live: &Live) -> Problem {
    let remedy = if live.is_unmarked {
        "choose another hostname with --api-host or --console-host, or remove it yourself"
    } else {
        "if it is Mnemose's and the state was lost, pass --adopt; otherwise choose another --env"
    };
    Problem::new(format!("the {address} exists, and this install did not make it"), remedy)
}

impl Planner<'_> {
    /// With the state lost, a Worker's binding is the only sign that a data store once existed.
    pub(super) fn is_missed_by_a_worker(&self, store: &Address) -> bool {
        let is_bound = |(address, worker): (&Address, &Worker)| {
            let Some(live) = self.inventory.resources.get(address) else { return false };
            worker
                .facts
                .fields()
                .iter()
                .any(|(name, target)| *target == store.to_string() && live.fields.contains_key(name))
        };
        self.options.adopt
            && store.kind.holds_data()
            && self.owned.claim_on(store).is_none()
            && self.blueprint.workers().any(is_bound)
    }

    pub(super) fn vanished(&self, store: &Address) -> Problem {
        Problem::new(
            format!("the {store} has vanished, and an empty one would hide the loss of its data"),
            format!(
                "bring it back from a backup with `mnemose restore FOLDER --env {}`",
                self.blueprint.environment
            ),
        )
    }
}

//! Keeps the state as numbered objects, of which the highest counts.
//!
//! A write creates the next number and fails if that exists, which S3, R2 and a file system can all
//! do atomically. So every write is a compare-and-swap: a run that has lost its lease, or that
//! planned from an older state, cannot write.

use std::sync::Arc;

use futures::TryStreamExt;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, PutMode};
use serde::{Deserialize, Serialize};

use super::State;
use super::lease::Holder;
use crate::{Problem, Result};

/// A state in which no extension owns anything is written as format 1. A program that knows only that
/// would drop the extensions, so it must refuse the rest.
const FORMAT: u32 = 2;

pub struct StateStore {
    objects: Arc<dyn ObjectStore>,
    prefix: Path,
    /// The account's R2 bucket behind `objects`, where it is the installer's to create and delete.
    pub own_bucket: Option<String>,
}

/// The state as it was at one moment.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Snapshot {
    /// Zero when nothing has been stored.
    pub(super) generation: u64,
    pub(super) holder: Option<Holder>,
    pub state: State,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: u32,
    lock: Option<Holder>,
    #[serde(flatten)]
    state: State,
}

impl Snapshot {
    pub(crate) fn is_locked(&self) -> bool {
        self.holder.is_some()
    }
}

impl StateStore {
    pub fn new(objects: Arc<dyn ObjectStore>, prefix: Path, own_bucket: Option<String>) -> Self {
        Self { objects, prefix, own_bucket }
    }

    pub async fn load(&self) -> Result<Snapshot> {
        loop {
            let Some(&newest) = self.generations().await?.last() else { return Ok(Snapshot::default()) };
            // It is gone if a newer one was written meanwhile.
            if let Some(snapshot) = self.read(newest).await? {
                return Ok(snapshot);
            }
        }
    }

    /// The state's bucket cannot be listed in the state, so only its contents tell whose it is. An empty
    /// one counts as ours, since a first install or a destroy that is killed may leave just that.
    pub(crate) async fn require_no_foreign_object(&self) -> Result<()> {
        let Some(bucket) = &self.own_bucket else { return Ok(()) };
        let mut objects = self.objects.list(None);
        while let Some(ObjectMeta { location, .. }) = objects.try_next().await? {
            if self.generation_at(&location).is_none() {
                return Err(Problem::new(
                    format!("the R2 bucket {bucket} holds {location}, which is not this install's state"),
                    "move what is not the state out of it; for a new install, another --env or PULUMI_BACKEND_URL will do too",
                )
                .into());
            }
        }
        Ok(())
    }

    /// Stores `next` if nothing has been stored since the generation before it.
    pub(super) async fn swap(&self, next: &Snapshot) -> Result<bool> {
        let format = if next.state.extensions.is_empty() { 1 } else { FORMAT };
        let document = Document { format, lock: next.holder.clone(), state: next.state.clone() };
        let text = format!("{:#}\n", serde_json::json!(document));
        match self.objects.put_opts(&self.path(next.generation), text.into(), PutMode::Create.into()).await {
            Ok(_) => {}
            // A retry after a lost reply meets its own first attempt.
            Err(object_store::Error::AlreadyExists { .. })
                if self.read(next.generation).await?.as_ref() == Some(next) => {}
            Err(object_store::Error::AlreadyExists { .. }) => return Ok(false),
            Err(error) => return Err(error.into()),
        }
        // The number may have been free only because it was already old and deleted.
        let mut generations = self.generations().await?;
        let newest = generations.pop();
        self.delete(&generations).await?;
        Ok(newest == Some(next.generation))
    }

    /// Deletes the oldest first, so that a crash never brings back an earlier state.
    pub(super) async fn erase(&self) -> Result<()> {
        self.delete(&self.generations().await?).await
    }

    async fn delete(&self, generations: &[u64]) -> Result<()> {
        for &generation in generations {
            match self.objects.delete(&self.path(generation)).await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    async fn read(&self, generation: u64) -> Result<Option<Snapshot>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = self.path(generation);
        let bytes = match self.objects.get(&path).await {
            Ok(object) => object.bytes().await?,
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        let damaged = |error| {
            let remedy = "delete that object, then recover with `mnemose install --adopt`";
            Problem::new(format!("the installer's state at {path} is damaged: {error}"), remedy)
        };
        let Versioned { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if !(1..=FORMAT).contains(&format) {
            let cause = format!("the installer's state has format {format}, and this program knows {FORMAT}");
            return Err(Problem::new(cause, "use the newer `mnemose` that wrote it").into());
        }
        let Document { lock, state, .. } = serde_json::from_slice(&bytes).map_err(damaged)?;
        Ok(Some(Snapshot { generation, holder: lock, state }))
    }

    async fn generations(&self) -> Result<Vec<u64>> {
        let objects: Vec<_> = self.objects.list(Some(&self.prefix)).try_collect().await?;
        let mut generations: Vec<_> =
            objects.iter().filter_map(|object| self.generation_at(&object.location)).collect();
        generations.sort_unstable();
        Ok(generations)
    }

    fn generation_at(&self, path: &Path) -> Option<u64> {
        let generation = path.filename()?.strip_suffix(".json")?.parse().ok()?;
        (self.path(generation) == *path).then_some(generation)
    }

    fn path(&self, generation: u64) -> Path {
        self.prefix.clone().join(format!("{generation:010}.json"))
    }
}

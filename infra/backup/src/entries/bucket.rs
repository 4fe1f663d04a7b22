use futures::{StreamExt, TryStreamExt, stream};
use mnemose_cloudflare::s3::{Object, Objects};
use serde::de::IgnoredAny;

use super::archive::{Entry, Writer};
use super::{AT_ONCE, Kind};
use crate::Backup;
use crate::error::Result;

pub(super) async fn save(objects: &dyn Objects, name: &str, role: &str, writer: &mut Writer) -> Result<()> {
    let store = Kind::Bucket.store(role);
    let mut cursor = None;
    loop {
        let page = objects.list(name, cursor.as_deref()).await?;
        let download = async |key: String| (objects.get(name, &key).await, key);
        let mut downloads = stream::iter(page.items).map(download).buffer_unordered(AT_ONCE);
        while let Some((object, key)) = downloads.next().await {
            // It may have been deleted since it was listed.
            if let Some(Object { bytes, headers }) = object? {
                writer.add(&store, &Entry { key, attributes: headers, bytes })?;
            }
        }
        let Some(next) = page.next else { return Ok(()) };
        cursor = Some(next);
    }
}

/// Makes the bucket hold the backup's objects and no others. It deletes nothing until all are
/// written, and may be repeated. A role that the backup lacks counts as empty.
pub async fn replace_bucket(objects: &dyn Objects, name: &str, backup: &Backup, role: &str) -> Result<()> {
    let (archive, store) = (backup.archive()?, Kind::Bucket.store(role));
    let upload = async |Entry { key, attributes, bytes }| {
        Ok(objects.put(name, &key, &Object { bytes, headers: attributes }).await?)
    };
    stream::iter(archive.entries(&store)).try_for_each_concurrent(AT_ONCE, upload).await?;

    let mut cursor = None;
    loop {
        let page = objects.list(name, cursor.as_deref()).await?;
        let mut strays = Vec::new();
        for key in page.items {
            if archive.attributes::<IgnoredAny>(&store, &key)?.is_none() {
                strays.push(key);
            }
        }
        if !strays.is_empty() {
            objects.delete(name, &strays).await?;
        }
        let Some(next) = page.next else { return Ok(()) };
        cursor = Some(next);
    }
}

use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use mnemose_cloudflare::Account;
use mnemose_cloudflare::kv::{Attributes, Key};

use super::archive::{Entry, Writer};
use super::{AT_ONCE, Kind};
use crate::Backup;
use crate::error::{BackupError, Result};

const KEYS_PER_WRITE: usize = 1000;
const BYTES_PER_WRITE: usize = 10_000_000;
/// KV refuses an expiry less than a minute away. The rest allows for slow calls and clocks.
const SHORTEST_LIFE_SECONDS: i64 = 120;
/// KV allows one write a second to a key.
const PAUSES: [Duration; 4] =
    [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4)];

/// Values are read one by one, since the bulk read gives them as text and would garble other bytes.
pub(super) async fn save(account: &Account, id: &str, role: &str, writer: &mut Writer) -> Result<()> {
    let store = Kind::Namespace.store(role);
    let mut cursor = None;
    loop {
        let page = account.keys(id, cursor.as_deref()).await?;
        let download = async |key: Key| (account.value(id, &key.name).await, key);
        let mut downloads = stream::iter(page.items).map(download).buffer_unordered(AT_ONCE);
        while let Some((value, Key { name, attributes })) = downloads.next().await {
            // It may have expired or been deleted since it was listed.
            if let Some(bytes) = value? {
                writer.add(&store, &Entry { key: name, attributes, bytes })?;
            }
        }
        let Some(next) = page.next else { return Ok(()) };
        cursor = Some(next);
    }
}

/// Writes the backup's unexpired keys that `is_restored` picks, and then deletes every other live
/// key unless `keeps_live` picks it. It may be repeated. A role that the backup lacks counts as empty.
pub async fn replace_namespace(
    account: &Account,
    id: &str,
    backup: &Backup,
    role: &str,
    is_restored: &dyn Fn(&str) -> bool,
    keeps_live: &dyn Fn(&str) -> bool,
) -> Result<()> {
    let (archive, store) = (backup.archive()?, Kind::Namespace.store(role));
    let is_wanted = |key: &str, attributes: &Attributes| {
        let horizon = Timestamp::now().as_second() + SHORTEST_LIFE_SECONDS;
        is_restored(key) && attributes.expiration.is_none_or(|expiration| expiration > horizon)
    };

    let (mut values, mut size) = (Vec::new(), 0);
    for entry in archive.entries(&store) {
        let Entry { key, attributes, bytes } = entry?;
        if is_wanted(&key, &attributes) {
            size += bytes.len();
            values.push((Key { name: key, attributes }, bytes));
        }
        if values.len() >= KEYS_PER_WRITE || size >= BYTES_PER_WRITE {
            write(account, id, std::mem::take(&mut values)).await?;
            size = 0;
        }
    }
    write(account, id, values).await?;

    let mut cursor = None;
    loop {
        let page = account.keys(id, cursor.as_deref()).await?;
        let mut strays = Vec::new();
        for Key { name, .. } in page.items {
            let was_written =
                archive.attributes(&store, &name)?.is_some_and(|saved| is_wanted(&name, &saved));
            if !was_written && !keeps_live(&name) {
                strays.push(name);
            }
        }
        persist(id, strays, String::as_str, async |keys| account.delete_values(id, keys).await).await?;
        let Some(next) = page.next else { return Ok(()) };
        cursor = Some(next);
    }
}

async fn write(account: &Account, id: &str, values: Vec<(Key, Vec<u8>)>) -> Result<()> {
    persist(id, values, |(key, _)| &key.name, async |values| account.put_values(id, values).await).await
}

/// Repeats a bulk call for the keys that it failed on.
async fn persist<T>(
    id: &str,
    mut items: Vec<T>,
    key: impl Fn(&T) -> &str,
    call: impl AsyncFn(&[T]) -> mnemose_cloudflare::Result<Vec<String>>,
) -> Result<()> {
    let mut pauses = PAUSES.into_iter();
    while let Some(first) = items.first() {
        let Some(pause) = pauses.next() else {
            let example = key(first).into();
            return Err(BackupError::KeysRefused { namespace: id.into(), count: items.len(), example });
        };
        tokio::time::sleep(pause).await;
        let failed = call(&items).await?;
        items.retain(|item| failed.iter().any(|name| name == key(item)));
    }
    Ok(())
}

//! The lock on an environment. It is part of the state, and lapses unless its holder renews it.

use std::time::Duration;

use jiff::Timestamp;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep, timeout};

use super::{Snapshot, State, StateStore, random};
use crate::{Error, Problem, Result};

const TERM: Duration = Duration::from_secs(30);
const RENEWAL: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Holder {
    run: String,
    host: String,
    process: u32,
    since: Timestamp,
}

/// The right to change an environment and its state.
pub struct Lease<'a> {
    store: &'a StateStore,
    current: Mutex<Snapshot>,
}

impl Holder {
    fn this_run() -> Result<Self> {
        Ok(Self {
            run: hex::encode(&random()?[..8]),
            host: this_host(),
            process: std::process::id(),
            since: Timestamp::now(),
        })
    }

    fn is_known_dead(&self) -> bool {
        let process = i32::try_from(self.process).ok().and_then(Pid::from_raw);
        self.host == this_host()
            && process.is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
    }
}

/// Containers may share a hostname, so on Linux this names the space of process ids too.
fn this_host() -> String {
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    match std::fs::read_link("/proc/self/ns/pid") {
        Ok(namespace) => format!("{name} ({})", namespace.display()),
        Err(_) => name,
    }
}

impl StateStore {
    /// Returns once nobody holds the lock, and fails if somebody is seen to.
    ///
    /// A holder counts as dead when it has not renewed for a whole term by this machine's own
    /// clock, so the clocks of two machines are never compared.
    pub async fn await_vacancy(&self, snapshot: Snapshot, on_wait: impl Fn(&str)) -> Result<Snapshot> {
        let Some(holder) = snapshot.holder.as_ref().filter(|holder| !holder.is_known_dead()) else {
            return Ok(snapshot);
        };
        on_wait(&format!(
            "the environment is locked; waiting up to {} s to see if its holder lives",
            TERM.as_secs()
        ));
        let deadline = Instant::now() + TERM;
        while Instant::now() < deadline {
            sleep(Duration::from_secs(1)).await;
            let latest = self.load().await?;
            if latest.holder.is_none() {
                return Ok(latest);
            }
            if latest.generation != snapshot.generation {
                let Holder { host, process, since, .. } = holder;
                let cause = format!(
                    "process {process} on {host} has been changing this environment since {since:.0}"
                );
                return Err(Problem::new(cause, "wait for it to finish, then try again").into());
            }
        }
        Ok(snapshot)
    }

    /// Runs `work` under the lock, provided that the state is still as in `planned_from`.
    pub async fn locked<T>(
        &self,
        planned_from: &Snapshot,
        work: impl AsyncFnOnce(&Lease) -> Result<T>,
    ) -> Result<T> {
        let lease = Lease { store: self, current: Mutex::new(planned_from.clone()) };
        let holder = Holder::this_run()?;
        lease.write(|next| next.holder = Some(holder)).await?;

        // A renewal is never cut short, or this run could not know which generation is stored.
        let done = Notify::new();
        let working = async {
            let outcome = work(&lease).await;
            done.notify_one();
            Ok::<_, Error>(outcome)
        };
        let renewing = async {
            while timeout(RENEWAL, done.notified()).await.is_err() {
                lease.write(|_| {}).await?;
            }
            Ok(())
        };
        let (outcome, ()) = futures::try_join!(working, renewing)?;
        let released = lease.write(|next| next.holder = None).await;
        outcome.and_then(|value| released.map(|()| value))
    }
}

impl Lease<'_> {
    pub async fn state(&self) -> State {
        self.current.lock().await.state.clone()
    }

    pub async fn snapshot(&self) -> Snapshot {
        self.current.lock().await.clone()
    }

    /// The edit is stored when this returns.
    pub async fn update(&self, edit: impl FnOnce(&mut State)) -> Result<()> {
        self.write(|next| edit(&mut next.state)).await
    }

    /// Deletes the state, and the lock with it.
    pub async fn erase(&self) -> Result<()> {
        let mut current = self.current.lock().await;
        self.store.erase().await?;
        *current = Snapshot::default();
        Ok(())
    }

    async fn write(&self, edit: impl FnOnce(&mut Snapshot)) -> Result<()> {
        let mut current = self.current.lock().await;
        let mut next = Snapshot { generation: current.generation + 1, ..current.clone() };
        edit(&mut next);
        let is_erased = current.holder.is_none() && next.holder.is_none();
        if is_erased {
            return Ok(());
        }
        if !self.store.swap(&next).await? {
            let cause = "another run has changed this environment's state since this one read it";
            return Err(Problem::new(cause, "wait for that run to finish, then try again").into());
        }
        *current = next;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use object_store::memory::InMemory;

    use super::*;

    fn store() -> StateStore {
        StateStore::new(Arc::new(InMemory::new()), "account/dev".into(), None)
    }

    async fn vacant(store: &StateStore) -> Result<Snapshot> {
        store.await_vacancy(store.load().await?, |_| {}).await
    }

    async fn mark(lease: &Lease<'_>) -> Result<()> {
        lease.update(|state| state.root_token_is_unseen = true).await
    }

    #[tokio::test(start_paused = true)]
    async fn a_holder_that_lives_keeps_the_lock_past_its_term() {
        let store = store();
        let nothing = Snapshot::default();
        let rival = store.locked(&nothing, async |_| {
            sleep(TERM * 3).await;
            Ok(vacant(&store).await)
        });
        let refusal = rival.await.unwrap().unwrap_err().to_string();
        assert!(refusal.contains("has been changing this environment"), "{refusal}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_dead_holders_lock_lapses_and_its_writes_stay() {
        let store = store();
        let nothing = Snapshot::default();
        let dying = store.locked(&nothing, async |lease| {
            mark(lease).await?;
            std::future::pending::<Result<()>>().await
        });
        timeout(Duration::from_secs(1), dying).await.unwrap_err();

        let started = Instant::now();
        let snapshot = vacant(&store).await.unwrap();
        assert_eq!(started.elapsed(), TERM);
        assert!(
            store
                .locked(&snapshot, async |lease| Ok(lease.state().await.root_token_is_unseen))
                .await
                .unwrap()
        );
        assert_eq!(store.load().await.unwrap().holder, None);
    }

    #[tokio::test]
    async fn a_run_that_planned_from_an_older_state_never_starts() {
        let store = store();
        let stale = store.load().await.unwrap();
        store.locked(&stale, mark).await.unwrap();

        let outcome = store.locked(&stale, async |_| -> Result<()> { panic!("ran without the lock") }).await;
        assert!(outcome.unwrap_err().to_string().contains("another run has changed"));
        assert!(store.load().await.unwrap().state.root_token_is_unseen);
    }

    #[tokio::test(start_paused = true)]
    async fn work_stops_when_its_lease_is_taken() {
        let store = store();
        let nothing = Snapshot::default();
        let outcome = store.locked(&nothing, async |_| {
            store.locked(&store.load().await?, mark).await?;
            std::future::pending::<Result<()>>().await
        });
        assert!(outcome.await.unwrap_err().to_string().contains("another run has changed"));
    }

    #[tokio::test]
    async fn an_erased_state_stays_erased() {
        let store = store();
        store.locked(&Snapshot::default(), async |lease| lease.erase().await).await.unwrap();
        assert_eq!(store.load().await.unwrap(), Snapshot::default());
    }
}

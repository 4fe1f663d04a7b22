//! What lies between the installer and the account. It counts every call, and can spoil one.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{fmt, future};

use tokio::sync::Notify;
use tokio::time::sleep;

use super::{Cloud, Refusal, Reply};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// HTTP 503, once.
    Fail,
    /// HTTP 400, once, which no client retries.
    Refuse,
    LoseReply,
    /// The reply is lost, and a client that retries by itself gets the second one.
    Resend,
    KillBefore,
    KillAfter,
    /// This call and every later one get no reply.
    Outage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Rest,
    S3,
    State,
    Wrangler,
    Edge,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub channel: Channel,
    pub label: String,
    pub is_write: bool,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Mishap {
    #[error("{}", .0.message)]
    Refused(Refusal),
    #[error("the connection was reset")]
    Silence,
}

#[derive(Clone)]
pub struct Wire(Arc<Shared>);

struct Shared {
    cloud: Mutex<Cloud>,
    calls: Mutex<Vec<Call>>,
    fault: Mutex<Option<(usize, Fault)>>,
    killed: Notify,
}

impl Wire {
    pub fn to(cloud: Cloud) -> Self {
        let (calls, fault, killed) = Default::default();
        Self(Arc::new(Shared { cloud: cloud.into(), calls, fault, killed }))
    }

    pub fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.0.cloud.lock().unwrap()
    }

    /// Runs `work`, with a fault at its call of the given number. A kill drops it where it stands, so
    /// that it gives nothing and releases nothing.
    pub async fn watch<T>(
        &self,
        fault: Option<(usize, Fault)>,
        work: impl Future<Output = T>,
    ) -> (Option<T>, Vec<Call>) {
        self.0.calls.lock().unwrap().clear();
        *self.0.fault.lock().unwrap() = fault;
        let outcome = tokio::select! {
            biased;
            () = self.0.killed.notified() => None,
            outcome = work => Some(outcome),
        };
        *self.0.fault.lock().unwrap() = None;
        (outcome, std::mem::take(&mut self.0.calls.lock().unwrap()))
    }

    pub(super) async fn carry<T>(
        &self,
        channel: Channel,
        label: String,
        is_write: bool,
        effect: impl Fn(&mut Cloud) -> Reply<T>,
    ) -> Result<T, Mishap> {
        // Calls that are made together interleave, and wrangler is slow enough for the lease to need renewing.
        sleep(Duration::from_millis(if channel == Channel::Wrangler { 2000 } else { 10 })).await;
        let number = {
            let mut calls = self.0.calls.lock().unwrap();
            calls.push(Call { channel, label: label.clone(), is_write });
            calls.len() - 1
        };
        let planned = *self.0.fault.lock().unwrap();
        let fault = match planned {
            Some((at, fault)) if at == number => Some(fault),
            Some((at, Fault::Outage)) if at < number => Some(Fault::Outage),
            Some((at, Fault::KillBefore | Fault::KillAfter)) if at < number => {
                return future::pending().await;
            }
            _ => None,
        };
        let act = || {
            let mut cloud = self.cloud();
            cloud.writes.extend(is_write.then_some(label.clone()));
            effect(&mut cloud).map_err(Mishap::Refused)
        };
        if let Some(Fault::LoseReply | Fault::Resend | Fault::KillAfter) = fault {
            drop(act());
        }
        match fault {
            None | Some(Fault::Resend) => act(),
            Some(Fault::Fail) => Err(Mishap::Refused(Refusal::new(503, 0, "a passing fault"))),
            Some(Fault::Refuse) => Err(Mishap::Refused(Refusal::new(400, 0, "a refusal out of the blue"))),
            Some(Fault::LoseReply | Fault::Outage) => Err(Mishap::Silence),
            Some(Fault::KillBefore | Fault::KillAfter) => {
                self.0.killed.notify_one();
                future::pending().await
            }
        }
    }
}

impl fmt::Debug for Wire {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an account in memory")
    }
}

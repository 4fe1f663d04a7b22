//! What a visitor would find, worked out from what the account holds.

use std::time::Duration;

use async_trait::async_trait;
use mnemose_domain::key::{KEY_SECRET, Key, PAD_SECRET};
use mnemose_domain::system::{BUILD_VARIABLE, INITIALIZED_AT_KEY};
use mnemose_domain::token::Token;
use mnemose_installer::edge::Edge;
use mnemose_installer::report::{Entry, Recorder};
use mnemose_installer::verify::Expected;
use mnemose_installer::{Problem, Result};
use url::Url;

use super::Collection::{Consumer, Database, Namespace, Queue, Record, Route};
use super::collections::text;
use super::workers::Version;
use super::{Channel, Cloud, Refusal, Reply, SUBDOMAIN, Wire};
use crate::releases::BROKEN;

#[async_trait(?Send)]
impl Edge for Wire {
    async fn origin(&self, host: &str) -> Result<Url> {
        Ok(format!("https://{host}").parse().unwrap())
    }

    async fn check(&self, origin: &Url, expected: &Expected, _: &Recorder<'_>) -> Result<Vec<Entry>> {
        let finding = self
            .carry(Channel::Edge, format!("check {origin}"), false, |cloud| cloud.check(origin, expected));
        let finding = finding.await.map(|()| None).map_err(|mishap| mishap.to_string());
        Ok(vec![Entry::new("everything", Duration::ZERO, finding)])
    }

    async fn wrapped_key(&self, origin: &Url, probe_token: &Token) -> Result<Key> {
        let wrapped = self.carry(Channel::Edge, "wrap the key".into(), false, |cloud| {
            let gateway = cloud.admit(origin, probe_token)?;
            let key = |name| present(gateway.secrets.get(name).and_then(|it| it.parse::<Key>().ok()), name);
            Ok(key(KEY_SECRET)?.wrap(&key(PAD_SECRET)?))
        });
        Ok(wrapped.await.map_err(|mishap| Problem::new(mishap, "try again"))?)
    }
}

fn present<T>(value: Option<T>, what: &str) -> Reply<T> {
    value.ok_or_else(|| Refusal::new(502, 0, format!("expected {what}")))
}

fn require(holds: bool, what: &str) -> Reply<()> {
    present(holds.then_some(()), what)
}

impl Cloud {
    /// The Worker at an origin, if it accepts the token.
    pub fn admit(&self, origin: &Url, token: &Token) -> Reply<&Version> {
        let host = origin.host_str().unwrap();
        let name = match host.strip_suffix(&format!(".{SUBDOMAIN}.workers.dev")) {
            Some(name) => {
                present(Some(name).filter(|&it| self.workers.get(it).is_some_and(|it| it.workers_dev)), host)?
            }
            None => {
                require(
                    self.named(Record, host).is_some_and(|record| record["proxied"] == true),
                    "a proxied record",
                )?;
                text(&present(self.named(Route, &format!("{host}/*")), "a route")?["script"])
            }
        };
        let gateway = self.running(name)?;
        let database = self.name_of(Database, gateway.bound("DB", "id"))?;
        let active = self.column(&database, "SELECT hash FROM tokens WHERE revoked_at IS NULL");
        require(active.iter().any(|hash| hash == token.hash().as_str()), "an active token")?;
        Ok(gateway)
    }

    fn check(&self, origin: &Url, expected: &Expected) -> Reply<()> {
        let gateway = self.admit(origin, &expected.probe_token)?;
        let runner = self.consumer_of(gateway.bound("COMMANDS", "queue_name"))?;
        self.consumer_of(runner.bound("EVENTS", "queue_name"))?;
        for (version, build) in [(gateway, &expected.gateway_build), (runner, &expected.runner_build)] {
            require(Some(version.bound(BUILD_VARIABLE, "text")) == build.as_deref(), "another build")?;
        }
        let config = &self.values[&self.name_of(Namespace, gateway.bound("CONFIG", "namespace_id"))?];
        let seeded = present(expected.initialized_at.as_ref().ok(), "a seeded database")?.to_string();
        require(config.get(INITIALIZED_AT_KEY) == Some(&seeded.into_bytes()), INITIALIZED_AT_KEY)
    }

    fn consumer_of(&self, queue: &str) -> Reply<&Version> {
        let queue = present(self.named(Queue, queue), queue)?;
        require(queue["settings"]["delivery_paused"] == false, "a queue that delivers")?;
        self.running(text(
            &present(self.named(Consumer, text(&queue["queue_id"])), "a consumer")?["script_name"],
        ))
    }

    fn running(&self, name: &str) -> Reply<&Version> {
        let version = present(self.workers.get(name), name)?.serving();
        require(version.code != BROKEN, "code that runs")?;
        require(version.bindings.iter().all(|binding| self.can_bind(binding)), "whatever is bound to exist")?;
        Ok(version)
    }
}

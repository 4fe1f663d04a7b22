//! Services that can read the database, and do nothing else until they are released.

use std::rc::Rc;

use async_trait::async_trait;
use futures::{FutureExt, channel::oneshot, future::Shared};
use jiff::SignedDuration;
use mnemose_store::{
    Bucket, Database, DatabaseError, Namespace, Queue, Rows, ServiceError, Services, Statement, Web,
    WebReply, WebRequest,
};

use crate::gather::only_read;

/// If this is dropped, what was held back never happens.
pub(crate) struct Hold(oneshot::Sender<()>);

type Release = Shared<oneshot::Receiver<()>>;

impl Hold {
    pub fn on(services: &Services) -> (Self, Services) {
        let (sender, release) = oneshot::channel();
        let release = release.shared();
        let Services { db, assets, reports, config, sessions, commands, events, web, runtime } = services;
        let held = Services {
            db: Held::new(db, &release),
            assets: Held::new(assets, &release),
            reports: Held::new(reports, &release),
            config: Held::new(config, &release),
            sessions: Held::new(sessions, &release),
            commands: Held::new(commands, &release),
            events: Held::new(events, &release),
            web: Held::new(web, &release),
            runtime: runtime.clone(),
        };
        (Self(sender), held)
    }

    pub fn release(self) {
        // Nobody is left to tell if the work has ended without them.
        let _ = self.0.send(());
    }
}

struct Held<Service: ?Sized> {
    service: Rc<Service>,
    release: Release,
}

impl<Service: ?Sized> Held<Service> {
    fn new(service: &Rc<Service>, release: &Release) -> Rc<Self> {
        Rc::new(Self { service: service.clone(), release: release.clone() })
    }

    async fn released(&self) -> Result<&Service, ServiceError> {
        self.release.clone().await.map_err(|cause| ServiceError::new("a call that was held back", cause))?;
        Ok(&self.service)
    }
}

#[async_trait(?Send)]
impl Database for Held<dyn Database> {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        if !only_read(&statements) {
            self.released().await.map_err(DatabaseError::new)?;
        }
        self.service.batch(statements).await
    }
}

#[async_trait(?Send)]
impl Bucket for Held<dyn Bucket> {
    async fn put(&self, key: &str, content: Vec<u8>) -> Result<(), ServiceError> {
        self.released().await?.put(key, content).await
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ServiceError> {
        self.released().await?.get(key).await
    }

    async fn delete(&self, key: &str) -> Result<(), ServiceError> {
        self.released().await?.delete(key).await
    }
}

#[async_trait(?Send)]
impl Namespace for Held<dyn Namespace> {
    async fn get(&self, key: &str) -> Result<Option<String>, ServiceError> {
        self.released().await?.get(key).await
    }

    async fn put(
        &self,
        key: &str,
        value: &str,
        lifetime: Option<SignedDuration>,
    ) -> Result<(), ServiceError> {
        self.released().await?.put(key, value, lifetime).await
    }
}

#[async_trait(?Send)]
impl Queue for Held<dyn Queue> {
    async fn send(&self, messages: Vec<String>) -> Result<(), ServiceError> {
        self.released().await?.send(messages).await
    }
}

#[async_trait(?Send)]
impl Web for Held<dyn Web> {
    async fn send(&self, request: WebRequest) -> Result<WebReply, ServiceError> {
        self.released().await?.send(request).await
    }
}

//! A whole installation in memory, for tests, in which any one call can be made to fail.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::poll_fn,
    mem,
    rc::Rc,
    task::Poll,
};

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    id::Uuid,
    key::KEY_SECRET,
    system::{
        BUILD_VARIABLE, CONSOLE_URL_VARIABLE, ENVIRONMENT_VARIABLE, EXECUTORS_VARIABLE, ISSUER_VARIABLE,
        PROFILE_VARIABLE,
    },
};

use crate::{
    Bucket, Database, DatabaseError, Level, Namespace, Queue, Rows, Runtime, ServiceError, Services,
    Statement, Web, WebReply, WebRequest,
    consumer::{Consumer, Delivery, Disposition},
    sqlite::Sqlite,
};

/// The message of every injected failure.
pub const INJECTED: &str = "injected fault";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The call fails and does nothing.
    Refused,
    /// The call takes effect, yet reports failure.
    ReplyLost,
}

pub struct World {
    pub db: Rc<Fake<Sqlite>>,
    pub assets: Rc<Fake<Objects>>,
    pub reports: Rc<Fake<Objects>>,
    pub config: Rc<Fake<Texts>>,
    pub sessions: Rc<Fake<Texts>>,
    pub web: Rc<Fake<Server>>,
    pub commands: Rc<Fake<Messages>>,
    pub events: Rc<Fake<Messages>>,
    pub runtime: Rc<FakeRuntime>,
    faults: Rc<Faults>,
}

pub type Objects = RefCell<BTreeMap<String, Vec<u8>>>;
pub type Texts = RefCell<BTreeMap<String, String>>;
/// Whatever is at the other end of every request. `None` is no reply.
pub type Server = RefCell<Box<dyn FnMut(&WebRequest) -> Option<WebReply>>>;
pub type Messages = RefCell<Vec<String>>;

/// A service whose `state` a test can reach without counting as a call.
pub struct Fake<State> {
    pub state: State,
    faults: Rc<Faults>,
}

#[derive(Default)]
pub struct FakeRuntime {
    pub log: RefCell<Vec<(Level, String, serde_json::Value)>>,
    pub variables: RefCell<BTreeMap<&'static str, String>>,
    elapsed: Cell<SignedDuration>,
    ids: Cell<u128>,
}

#[derive(Default)]
struct Faults {
    calls: Cell<usize>,
    planned: Cell<Option<(usize, Fault)>>,
}

impl World {
    /// Migrated, but not seeded.
    pub fn migrated() -> Self {
        let faults = Rc::default();
        let variables = [
            (BUILD_VARIABLE, "test-build".into()),
            (PROFILE_VARIABLE, "solo".into()),
            (CONSOLE_URL_VARIABLE, "https://console.example.com".into()),
            (EXECUTORS_VARIABLE, "allowed".into()),
            (ENVIRONMENT_VARIABLE, "test".into()),
            (ISSUER_VARIABLE, "https://api.example.com".into()),
            (KEY_SECRET, "4b".repeat(32)),
        ];
        Self {
            db: Fake::new(Sqlite::migrated(), &faults),
            assets: Fake::new(RefCell::default(), &faults),
            reports: Fake::new(RefCell::default(), &faults),
            config: Fake::new(RefCell::default(), &faults),
            sessions: Fake::new(RefCell::default(), &faults),
            web: Fake::new(RefCell::new(Box::new(|_| None)), &faults),
            commands: Fake::new(RefCell::default(), &faults),
            events: Fake::new(RefCell::default(), &faults),
            runtime: Rc::new(FakeRuntime {
                variables: RefCell::new(variables.into()),
                ..FakeRuntime::default()
            }),
            faults,
        }
    }

    pub fn services(&self) -> Services {
        Services {
            db: self.db.clone(),
            assets: self.assets.clone(),
            reports: self.reports.clone(),
            config: self.config.clone(),
            sessions: self.sessions.clone(),
            web: self.web.clone(),
            commands: self.commands.clone(),
            events: self.events.clone(),
            runtime: self.runtime.clone(),
        }
    }

    pub fn serve(&self, server: impl FnMut(&WebRequest) -> Option<WebReply> + 'static) {
        *self.web.state.borrow_mut() = Box::new(server);
    }

    pub fn wait(&self, duration: SignedDuration) {
        self.runtime.elapsed.set(self.runtime.elapsed.get() + duration);
    }

    /// How many calls the services have had.
    pub fn calls(&self) -> usize {
        self.faults.calls.get()
    }

    /// Lets `calls` more calls through, to whichever service, and fails the next.
    pub fn fail_after(&self, calls: usize, fault: Fault) {
        self.faults.planned.set(Some((self.calls() + calls, fault)));
    }

    /// Delivers what is on the commands queue, then what is on the events queue. A message that is
    /// to be retried goes back on its queue.
    pub async fn deliver(&self) {
        for (consumer, queue) in [(Consumer::Commands, &self.commands), (Consumer::Events, &self.events)] {
            for body in queue.state.take() {
                let id = self.runtime.random_uuid().to_string();
                let delivery = Delivery { queue: format!("{consumer:?}"), id, body: Some(body.clone()) };
                if consumer.consume(&self.services(), &delivery).await == Disposition::Retry {
                    queue.state.borrow_mut().push(body);
                }
            }
        }
    }

    /// Runs one statement behind the services' back.
    pub async fn sql(&self, sql: &str) -> Result<Rows, DatabaseError> {
        let statement = Statement { sql: sql.to_owned().into(), params: Vec::new() };
        Ok(self.db.state.batch(vec![statement]).await?.concat())
    }
}

impl<State> Fake<State> {
    fn new(state: State, faults: &Rc<Faults>) -> Rc<Self> {
        Rc::new(Self { state, faults: faults.clone() })
    }

    async fn call<T>(&self, effect: impl Future<Output = T>) -> Result<T, ServiceError> {
        yield_once().await;
        let call = self.faults.calls.replace(self.faults.calls.get() + 1);
        match self.faults.planned.get().filter(|&(planned, _)| planned == call) {
            None => return Ok(effect.await),
            Some((_, Fault::ReplyLost)) => drop(effect.await),
            Some((_, Fault::Refused)) => {}
        }
        Err(ServiceError::new("a fake", INJECTED))
    }
}

/// Gives other tasks a turn before each call, as real I/O does, so that tests can stage races.
async fn yield_once() {
    let mut yielded = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if mem::replace(&mut yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[async_trait(?Send)]
impl Database for Fake<Sqlite> {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        self.call(self.state.batch(statements)).await.map_err(DatabaseError::new)?
    }
}

#[async_trait(?Send)]
impl Bucket for Fake<Objects> {
    async fn put(&self, key: &str, content: Vec<u8>) -> Result<(), ServiceError> {
        self.call(async { drop(self.state.borrow_mut().insert(key.into(), content)) }).await
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ServiceError> {
        self.call(async { self.state.borrow().get(key).cloned() }).await
    }

    async fn delete(&self, key: &str) -> Result<(), ServiceError> {
        self.call(async { drop(self.state.borrow_mut().remove(key)) }).await
    }
}

#[async_trait(?Send)]
impl Namespace for Fake<Texts> {
    async fn get(&self, key: &str) -> Result<Option<String>, ServiceError> {
        self.call(async { self.state.borrow().get(key).cloned() }).await
    }

    /// Nothing expires, as if every value were still cached somewhere.
    async fn put(&self, key: &str, value: &str, _: Option<SignedDuration>) -> Result<(), ServiceError> {
        self.call(async { drop(self.state.borrow_mut().insert(key.into(), value.into())) }).await
    }
}

#[async_trait(?Send)]
impl Web for Fake<Server> {
    async fn send(&self, request: WebRequest) -> Result<WebReply, ServiceError> {
        let reply = self.call(async { self.state.borrow_mut()(&request) }).await?;
        reply.ok_or_else(|| ServiceError::new("a request", "the connection was lost"))
    }
}

#[async_trait(?Send)]
impl Queue for Fake<Messages> {
    async fn send(&self, messages: Vec<String>) -> Result<(), ServiceError> {
        assert!(messages.len() <= 100, "Cloudflare takes at most 100 messages in one send");
        self.call(async { self.state.borrow_mut().extend(messages) }).await
    }
}

#[async_trait(?Send)]
impl Runtime for FakeRuntime {
    async fn pause(&self, duration: SignedDuration) {
        self.elapsed.set(self.elapsed.get() + SignedDuration::from_millis(duration.as_millis() as i64));
    }

    fn now(&self) -> Timestamp {
        Timestamp::constant(1_800_000_000, 0) + self.elapsed.get()
    }

    fn random_uuid(&self) -> Uuid {
        Uuid::from_u128(self.ids.replace(self.ids.get() + 1))
    }

    fn entropy(&self) -> Result<[u8; 32], ServiceError> {
        let mut bytes = [0xee; 32];
        bytes[..16].copy_from_slice(self.random_uuid().as_bytes());
        Ok(bytes)
    }

    fn variable(&self, name: &'static str) -> Result<String, ServiceError> {
        self.variables.borrow().get(name).cloned().ok_or_else(|| ServiceError::new(name, "it is not set"))
    }

    fn log(&self, level: Level, event: &str, details: serde_json::Value) {
        self.log.borrow_mut().push((level, event.into(), details));
    }
}

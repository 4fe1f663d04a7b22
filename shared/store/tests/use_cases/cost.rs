//! Pins what a command and an idle minute cost in calls that Cloudflare counts, or that cross its network.
//! The check of the caller's token comes before these, and is one more round trip for each request.

use std::{cell::Cell, rc::Rc};

use async_trait::async_trait;
use futures::executor::block_on;
use mnemose_domain::{gate::Consent, id::CommandId, lifecycle::State, request::Request};
use mnemose_store::{
    Database, DatabaseError, Queue, Rows, ServiceError, Services, Statement, commands,
    consumer::{Consumer, Delivery, Disposition},
    record::seal,
    sweep::sweep,
    triggers::check_health,
};
use serde_json::json;

use crate::{
    ROOT,
    farm::{Executor, add_fleet, on},
    ping, record, request,
    shop::Shop,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Cost {
    round_trips: usize,
    messages: usize,
}

struct Counted<Service: ?Sized>(Rc<Service>, Rc<Cell<Cost>>);

#[async_trait(?Send)]
impl Database for Counted<dyn Database> {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        self.1.update(|cost| Cost { round_trips: cost.round_trips + 1, ..cost });
        self.0.batch(statements).await
    }
}

#[async_trait(?Send)]
impl Queue for Counted<dyn Queue> {
    async fn send(&self, messages: Vec<String>) -> Result<(), ServiceError> {
        self.1.update(|cost| Cost { messages: cost.messages + messages.len(), ..cost });
        self.0.send(messages).await
    }
}

/// Each step gives what has been spent since the one before.
struct Meter {
    shop: Shop,
    spent: Rc<Cell<Cost>>,
}

impl Meter {
    fn new() -> Self {
        let (mut shop, spent) = (Shop::with(add_fleet), Rc::<Cell<Cost>>::default());
        let Services { db, commands, events, .. } = &mut shop.services;
        *db = Rc::new(Counted(db.clone(), spent.clone()));
        *commands = Rc::new(Counted(commands.clone(), spent.clone()));
        *events = Rc::new(Counted(events.clone(), spent.clone()));
        Self { shop, spent }
    }

    fn request(&self, request: Request) -> (CommandId, Cost) {
        let record = block_on(commands::request(&self.shop.services, &ROOT, request)).unwrap();
        (record.command.id, self.spent.take())
    }

    fn approve(&self, id: CommandId) -> Cost {
        let digest = self.shop.command(id).approval_digest().unwrap().to_string();
        let consent = Consent { digest: &digest, typed_target: None };
        block_on(commands::approve(&self.shop.services, &ROOT, id, consent)).unwrap();
        self.spent.take()
    }

    fn deliver(&self, consumer: Consumer) -> Cost {
        let world = &self.shop.world;
        let queue = if consumer == Consumer::Commands { &world.commands } else { &world.events };
        for body in queue.state.take() {
            let delivery = Delivery { queue: "queue".into(), id: "message".into(), body: Some(body) };
            assert_eq!(block_on(consumer.consume(&self.shop.services, &delivery)), Disposition::Acknowledge);
        }
        self.spent.take()
    }

    fn cron(&self) -> Cost {
        let services = &self.shop.services;
        block_on(sweep(services)).unwrap();
        block_on(seal(services)).unwrap();
        block_on(check_health(services)).unwrap();
        self.spent.take()
    }

    fn assert_verified(&self, id: CommandId) {
        let record = record(&self.shop.world, id);
        assert_eq!(record.command.progress.state, State::Verified);
        assert!(record.events.iter().all(|event| event.delivered_at.is_some()));
    }
}

#[test]
fn a_ping_takes_five_round_trips_and_two_messages() {
    let meter = Meter::new();
    let (id, requested) = meter.request(ping("n", None));
    assert_eq!(requested, Cost { round_trips: 1, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Commands), Cost { round_trips: 3, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Events), Cost { round_trips: 1, messages: 0 });
    meter.assert_verified(id);
}

#[test]
fn a_declared_read_also_loads_the_catalog_twice_and_its_secret_once() {
    let meter = Meter::new();
    let (id, requested) = meter.request(on("status", "web"));
    assert_eq!(requested, Cost { round_trips: 2, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Commands), Cost { round_trips: 5, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Events), Cost { round_trips: 1, messages: 0 });
    meter.assert_verified(id);
}

#[test]
fn an_approved_change_takes_a_known_number_of_round_trips_and_four_messages() {
    let meter = Meter::new();
    let (id, requested) = meter.request(request("flag.set", None, json!({ "key": "k", "enabled": true })));
    assert_eq!(requested, Cost { round_trips: 2, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Commands), Cost { round_trips: 4, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Events), Cost { round_trips: 4, messages: 0 });
    assert_eq!(meter.approve(id), Cost { round_trips: 3, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Commands), Cost { round_trips: 8, messages: 1 });
    assert_eq!(meter.deliver(Consumer::Events), Cost { round_trips: 1, messages: 0 });
    meter.assert_verified(id);
}

#[test]
fn a_playbook_is_requested_and_approved_with_no_message() {
    let meter = Meter::new();
    let executor = Executor::enrol(&meter.shop, "age1a");
    meter.spent.take();
    let (id, requested) = meter.request(on("site", "www1"));
    assert_eq!(requested, Cost { round_trips: 2, messages: 0 });

    executor.finish(&executor.claim().unwrap(), 1);
    meter.spent.take();
    assert_eq!(meter.approve(id), Cost { round_trips: 4, messages: 0 });
}

#[test]
fn the_cron_sends_nothing_and_takes_three_round_trips_once_the_record_is_sealed() {
    let meter = Meter::new();
    assert_eq!(meter.cron(), Cost { round_trips: 6, messages: 0 });
    assert_eq!(meter.cron(), Cost { round_trips: 3, messages: 0 });
}

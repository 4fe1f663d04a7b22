//! A long history, written straight into the tables by `history.sql`.

use futures::executor::block_on;
use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    digest::Digest,
    id::{Id, Uuid},
};
use mnemose_store::{Database, Runtime, Statement, fakes::World};
use serde_json::json;

use crate::{ROOT, request_ping, seeded};

pub struct History {
    pub world: World,
    pub commands: u32,
    /// Of every operation in it.
    pub digest: Digest,
    end: Timestamp,
}

impl History {
    pub fn of(commands: u32) -> Self {
        let (world, digest) = (seeded(), Digest::of("declaration"));
        let model = request_ping(&world);
        block_on(world.deliver());
        world.wait(SignedDuration::from_hours(12));
        let end = world.runtime.now();
        let terms = json!({
            "tenant": ROOT.tenant, "model": model, "digest": digest, "now": end.as_millisecond(),
            "from": 0, "to": commands, "total": commands,
        });
        let statements = include_str!("history.sql").split(";\n\n").map(|sql| Statement {
            sql: sql.into(),
            params: sql.contains("?1").then(|| terms.clone().into()).into_iter().collect(),
        });
        block_on(world.db.state.batch(statements.collect())).unwrap();
        Self { world, commands, digest, end }
    }

    /// When the command with this number was requested.
    pub fn time_of(&self, number: u32) -> Timestamp {
        self.end - SignedDuration::from_secs((self.commands - number).into())
    }
}

/// Of the command with this number, and of whatever was made with it.
pub fn id<Kind>(number: u32) -> Id<Kind> {
    Id::new(format!("11111111-0000-4000-8000-{number:012}").parse::<Uuid>().unwrap())
}

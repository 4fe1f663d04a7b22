//! Reads every list that grows with use: with no filter, each filter, each pair of filters and all of
//! them, on its first page and on one a third of the way down.

use futures::executor::block_on;
use mnemose_domain::{
    id::CommandId,
    lifecycle::State::{Failed, Interrupted, Rejected, Running, Verified},
    principal::{Principal, Role},
};
use mnemose_store::{
    Paging, commands, dead_letters, history, hosting, incidents, members,
    record::{self, Order},
    tokens,
};

use super::history::{History, id};
use crate::{PROBE, ROOT, column};

/// A filter's field, a word for its value, and how to set it.
type Choice<'a, Filter> = (&'static str, &'static str, &'a dyn Fn(&mut Filter));

struct Meter<'a> {
    history: &'a History,
    costs: Vec<(String, i64)>,
}

/// The steps that each read takes, by its name.
pub fn costs(history: &History) -> Vec<(String, i64)> {
    let mut meter = Meter { history, costs: Vec::new() };
    meter.commands();
    meter.receipts();
    meter.others();
    meter.costs
}

impl Meter<'_> {
    fn commands(&mut self) {
        let (db, history) = (&self.history.world.db.state, self.history);
        let [old, recent] = [20, history.commands - 20].map(|number| Some(history.time_of(number)));
        let choices: &[Choice<commands::Filter>] = &[
            ("operation", "common", &|it| it.operation = Some("scale".into())),
            ("operation", "old", &|it| it.operation = Some("retired".into())),
            ("target", "common", &|it| it.target = Some("web".into())),
            ("target", "old", &|it| it.target = Some("gone".into())),
            ("actor", "common", &|it| it.actor = Some("regular".into())),
            ("actor", "old", &|it| it.actor = Some("leaver".into())),
            ("actor", "unknown", &|it| it.actor = Some("nobody".into())),
            ("states", "verified", &|it| it.states = vec![Verified]),
            ("states", "interrupted", &|it| it.states = vec![Interrupted]),
            ("states", "bad", &|it| it.states = vec![Failed, Interrupted]),
            ("states", "mixed", &|it| it.states = vec![Verified, Rejected]),
            ("states", "old", &|it| it.states = vec![Running, Rejected]),
            ("unresolved", "true", &|it| it.unresolved = true),
            ("since", "old", &|it| it.since = old),
            ("since", "recent", &|it| it.since = recent),
            ("until", "recent", &|it| it.until = recent),
            ("until", "old", &|it| it.until = old),
        ];
        let deep = self.cursor("commands", "recency FROM commands WHERE id");
        for (name, filter) in combinations(choices) {
            self.pages(&format!("commands{name}"), &deep, async |paging| {
                commands::search(db, &ROOT, filter.clone(), paging, commands::Extent::Whole).await.unwrap();
            });
        }
        self.pages("commands of the probe", &deep, async |paging| {
            commands::search(db, &PROBE, commands::Filter::default(), paging, commands::Extent::Whole)
                .await
                .unwrap();
        });
    }

    fn receipts(&mut self) {
        let (db, history) = (&self.history.world.db.state, self.history);
        let [old, recent] = [20, history.commands - 20].map(|number| Some(history.time_of(number)));
        let choices: &[Choice<record::Filter>] = &[
            ("kind", "common", &|it| it.kind = Some("verify".into())),
            ("kind", "old", &|it| it.kind = Some("reject".into())),
            ("kind", "unknown", &|it| it.kind = Some("none".into())),
            ("actor", "common", &|it| it.actor = Some("regular".into())),
            ("actor", "old", &|it| it.actor = Some("leaver".into())),
            ("actor", "unknown", &|it| it.actor = Some("nobody".into())),
            ("text", "common", &|it| it.text = Some("format".into())),
            ("text", "absent", &|it| it.text = Some("needle".into())),
            ("since", "old", &|it| it.since = old),
            ("since", "recent", &|it| it.since = recent),
            ("until", "recent", &|it| it.until = recent),
            ("until", "old", &|it| it.until = old),
            ("command", "old", &|it| it.command = Some(id(3))),
        ];
        let deep = self.cursor("receipts", "at || ' ' || number FROM receipts WHERE command_id");
        for (name, filter) in combinations(choices) {
            for order in [Order::NewestFirst, Order::OldestFirst] {
                self.pages(&format!("receipts{name} {order:?}"), &deep, async |paging| {
                    record::search(db, ROOT.tenant, filter.clone(), order, paging).await.unwrap();
                });
            }
        }
    }

    fn others(&mut self) {
        let History { world, digest, .. } = self.history;
        let (db, services, tenant) = (&world.db.state, &world.services(), ROOT.tenant);
        self.read("command", async { commands::find(db, &ROOT, id(3)).await.unwrap() });
        self.read("story", async { record::story(services, tenant, id(3)).await.unwrap() });
        self.read("a page's receipts", async {
            let paging = Paging::new(9, None).unwrap();
            record::of_commands(db, tenant, &[id(3), id(99)], &paging, record::Bodies::Read).await.unwrap()
        });
        self.read("record", async { record::standing(services, tenant).await.unwrap() });
        self.read("outcomes", async { commands::outcomes(services, tenant, 90).await.unwrap() });
        self.read("trackRecord", async {
            history::track_record(db, tenant, ("scale", digest), "staging").await.unwrap()
        });

        let deep = self.cursor("checkpoints", "'' || number FROM receipts WHERE command_id");
        for order in [Order::NewestFirst, Order::OldestFirst] {
            self.pages(&format!("checkpoints {order:?}"), &deep, async |paging| {
                record::checkpoints(db, tenant, order, paging).await.unwrap();
            });
        }
        let deep = self.cursor("incidents", "recency FROM incidents WHERE id");
        for open in [None, Some(true), Some(false)] {
            self.pages(&format!("incidents {open:?}"), &deep, async |paging| {
                incidents::list(db, tenant, open, paging).await.unwrap();
            });
        }
        let deep = self.cursor("dead letters", "recency FROM commands WHERE id");
        self.pages("deadLetters", &deep, async |paging| {
            dead_letters::list(db, tenant, paging).await.unwrap();
        });
        let deep = self.cursor("backups", "recency FROM backups WHERE id");
        self.pages("backups", &deep, async |paging| {
            hosting::backups(db, tenant, "shop", paging).await.unwrap();
        });
        let by_age = "printf('%015d', created_at) || id FROM tokens WHERE id";
        self.pages("members", &self.cursor("members", by_age), async |paging| {
            members::list(db, tenant, paging).await.unwrap();
        });
        let holder = |number| Principal { id: id(number), role: Role::Operator, ..ROOT.clone() };
        for (name, reader) in [("all", ROOT.clone()), ("few", holder(0)), ("many", holder(20))] {
            self.pages(&format!("tokens {name}"), &self.cursor("tokens", by_age), async |paging| {
                tokens::list(db, &reader, paging).await.unwrap();
            });
        }
    }

    /// `key_where` selects a sort key, by the id of a command.
    fn cursor(&self, list: &str, key_where: &str) -> String {
        let deep: CommandId = id(self.history.commands / 3 * 2);
        let keys = column(&self.history.world, &format!("SELECT {key_where} = '{deep}'"));
        hex::encode(format!("{list}:{}", keys[0].as_str().unwrap()))
    }

    fn pages(&mut self, name: &str, deep: &str, read: impl AsyncFn(&Paging)) {
        for (page, after) in [("first", None), ("deep", Some(deep.to_owned()))] {
            self.read(&format!("{name}, {page} page"), read(&Paging::new(3, after).unwrap()));
        }
    }

    fn read(&mut self, name: &str, reading: impl Future) {
        let db = &self.history.world.db.state;
        db.take_steps();
        block_on(reading);
        self.costs.push((name.into(), db.take_steps()));
    }
}

/// None, each, each pair of different fields, and the first choice of every field at once.
fn combinations<Filter: Default>(choices: &[Choice<Filter>]) -> Vec<(String, Filter)> {
    let mut sets =
        vec![vec![], choices.chunk_by(|one, other| one.0 == other.0).map(|field| field[0]).collect()];
    for (index, &one) in choices.iter().enumerate() {
        sets.push(vec![one]);
        sets.extend(choices[..index].iter().filter(|other| other.0 != one.0).map(|&other| vec![other, one]));
    }
    let combine = |set: Vec<Choice<Filter>>| {
        let (mut name, mut filter) = (String::new(), Filter::default());
        for (field, value, choose) in set {
            name += &format!(" {field}={value}");
            choose(&mut filter);
        }
        (name, filter)
    };
    sets.into_iter().map(combine).collect()
}

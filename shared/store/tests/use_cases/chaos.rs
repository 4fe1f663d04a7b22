//! Runs many commands at once while messages are lost, repeated and reordered, calls fail, tasks are
//! killed and the rules change. The invariants are judged from the receipts and from what the service
//! was sent, and not from the commands' own rows.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use futures::{FutureExt, executor::block_on, future::LocalBoxFuture};
use jiff::SignedDuration;
use mnemose_domain::{id::CommandId, lifecycle::State, receipt::Receipt};
use mnemose_store::{
    Services, catalogs, commands,
    consumer::{Consumer, Delivery},
    fakes::Fault,
    sweep::sweep,
    tenants,
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::{
    ROOT, column,
    shop::{DOOMED, SECRET, Shop, approve, catalog, change, everything_kept},
    tick,
};

const PER_HOUR: usize = 2;

#[derive(Debug, Clone)]
enum Move {
    Request(&'static str, &'static str, u32),
    Approve(Index),
    Cancel(Index),
    Resolve(Index),
    Freeze(bool),
    Apply(&'static str),
    Sweep,
    /// With `true`, the message stays on the queue to be delivered again.
    Deliver(Index, bool),
    Lose(Index),
    /// Lets one task make this many calls.
    Advance(Index, usize),
    Kill(Index),
    Fail(Fault),
    Wait(i64),
    /// The tasks under way stand still for a minute, while the cron and a fresh runner carry on.
    Stall,
}

fn any_move() -> impl Strategy<Value = Move> {
    let index = any::<Index>;
    let requests = (
        select(vec!["scale", "set", "set", "wipe"]),
        select(vec!["web", "api"]),
        select(vec![2, 2, 2, 3, DOOMED]),
    );
    prop_oneof![
        12 => requests.prop_map(|(operation, target, replicas)| Move::Request(operation, target, replicas)),
        16 => index().prop_map(Move::Approve),
        1 => index().prop_map(Move::Cancel),
        3 => index().prop_map(Move::Resolve),
        2 => prop::bool::weighted(0.25).prop_map(Move::Freeze),
        1 => select(vec!["30s", "30s", "20s"]).prop_map(Move::Apply),
        3 => Just(Move::Sweep),
        35 => (index(), prop::bool::weighted(0.3)).prop_map(|(message, again)| Move::Deliver(message, again)),
        2 => index().prop_map(Move::Lose),
        110 => (index(), 1..12usize).prop_map(|(task, calls)| Move::Advance(task, calls)),
        2 => index().prop_map(Move::Kill),
        4 => select(vec![Fault::Refused, Fault::ReplyLost]).prop_map(Move::Fail),
        3 => (1..40i64).prop_map(Move::Wait),
        2 => Just(Move::Stall),
    ]
}

fn allow_autonomy(catalog: &mut Value) {
    let autonomy = json!({ "verifiedRuns": 1, "perHour": PER_HOUR });
    catalog["policies"] =
        json!([{ "name": "routine", "operation": "set", "environment": "staging", "autonomy": autonomy }]);
}

fn ids(shop: &Shop, condition: &str) -> Vec<CommandId> {
    serde_json::from_value(column(&shop.world, &format!("SELECT id FROM commands WHERE {condition}")).into())
        .unwrap()
}

fn pick(index: Index, length: usize) -> Option<usize> {
    (length > 0).then(|| index.index(length))
}

fn task<'a, T: 'a>(work: impl Future<Output = T> + 'a) -> LocalBoxFuture<'a, ()> {
    work.map(drop).boxed_local()
}

async fn apply(services: &Services, timeout: &str) -> Result<(), mnemose_store::Refusal> {
    let mut document = catalog();
    allow_autonomy(&mut document);
    document["operations"][0]["timeout"] = timeout.into();
    let version = catalogs::load(&*services.db, ROOT.tenant).await?.version;
    catalogs::apply(services, &ROOT, document, version).await.map(drop)
}

/// Makes one move, and gives the task that it starts, if it starts one.
fn make<'a>(
    shop: &'a Shop,
    tasks: &mut Vec<LocalBoxFuture<'a, ()>>,
    next: Move,
) -> Option<LocalBoxFuture<'a, ()>> {
    let (services, queue) = (&shop.services, &shop.world.commands.state);
    let command = |index, condition| {
        let ids = ids(shop, condition);
        Some(ids[pick(index, ids.len())?])
    };
    let message = |index| pick(index, queue.borrow().len());
    match next {
        Move::Request(name, target, replicas) => {
            return Some(task(commands::request(services, &ROOT, change(name, target, replicas))));
        }
        Move::Approve(index) => {
            return Some(task(approve(services, &ROOT, command(index, "state = 'AWAITING_APPROVAL'")?)));
        }
        Move::Cancel(index) => {
            return Some(task(commands::cancel(
                services,
                &ROOT,
                command(index, "finished_at IS NULL")?,
                None,
            )));
        }
        Move::Resolve(index) => {
            return Some(task(commands::resolve(
                services,
                &ROOT,
                command(index, "state = 'INTERRUPTED'")?,
                None,
            )));
        }
        Move::Freeze(frozen) => return Some(task(tenants::set_frozen(services, &ROOT, frozen, None))),
        Move::Apply(timeout) => return Some(task(apply(services, timeout))),
        Move::Sweep => return Some(task(sweep(services))),
        Move::Deliver(index, again) => {
            let at = message(index)?;
            let body = if again { queue.borrow()[at].clone() } else { queue.borrow_mut().remove(at) };
            let delivery = Delivery { queue: "commands".into(), id: "m".into(), body: Some(body) };
            return Some(task(async move { Consumer::Commands.consume(services, &delivery).await }));
        }
        Move::Lose(index) => {
            let at = message(index)?;
            queue.borrow_mut().remove(at);
        }
        Move::Advance(index, calls) => {
            let at = pick(index, tasks.len())?;
            if (0..calls).any(|_| tasks[at].as_mut().now_or_never().is_some()) {
                drop(tasks.remove(at));
            }
        }
        Move::Kill(index) => drop(tasks.remove(pick(index, tasks.len())?)),
        Move::Fail(fault) => shop.world.fail_after(0, fault),
        Move::Stall => {
            shop.world.wait(SignedDuration::from_mins(1));
            drop(block_on(sweep(services)));
            block_on(shop.world.deliver());
        }
        Move::Wait(seconds) => shop.world.wait(SignedDuration::from_secs(seconds)),
    }
    None
}

/// The faults stop, the cron goes on, and a person looks into whatever was interrupted.
fn calm_down(shop: &Shop) {
    shop.world.fail_after(1_000_000, Fault::Refused);
    for hours in [0, 0, 0, 0, 0, 0, 25, 1] {
        shop.world.wait(SignedDuration::from_hours(hours));
        tick(&shop.world);
        shop.settle();
        for id in ids(shop, "state = 'INTERRUPTED' AND gate ->> 'resolution' IS NULL") {
            block_on(commands::resolve(&shop.services, &ROOT, id, None)).unwrap();
        }
    }
}

/// Gives how the commands ended, and the kinds of step that were taken.
fn assert_invariants(shop: &Shop) -> BTreeSet<String> {
    let bodies = column(&shop.world, "SELECT body FROM receipts ORDER BY number");
    let receipts = bodies.iter().map(|body| serde_json::from_str::<Receipt>(body.as_str().unwrap()).unwrap());
    let mut lives: BTreeMap<String, Vec<Receipt>> = BTreeMap::new();
    let (mut holders, mut unattended) = (BTreeMap::new(), Vec::new());
    let (mut is_frozen, mut seen) = (false, BTreeSet::new());

    for receipt in receipts {
        let kind = receipt.step["kind"].as_str().unwrap().to_owned();
        is_frozen = kind == "freeze" || (is_frozen && kind != "unfreeze");
        seen.insert(kind.clone());
        let (Some(id), Some(state)) = (receipt.command_id, receipt.state) else { continue };
        let life = lives.entry(id.to_string()).or_default();
        assert_eq!(receipt.command_version, Some(life.len() as u32 + 1), "a step has no receipt");
        let last = life.last().cloned();
        assert!(
            kind == "resolve" || !last.as_ref().is_some_and(|last| last.state.unwrap().is_final()),
            "it ended twice"
        );
        life.push(receipt.clone());

        let terms = &life[0].step["terms"];
        let target = terms["target"]["id"].to_string();
        if kind == "start" {
            let passed_by = last.unwrap().step["kind"].clone();
            assert!(
                passed_by == "approve" || (passed_by == "license" && terms["risk"] == "mutating"),
                "it skipped the gate"
            );
            assert!(!is_frozen, "it started in a freeze");
            assert_eq!(holders.insert(target, id), None, "two commands held one target");
            unattended.extend((passed_by == "license").then_some(receipt.at));
        } else if kind == "resolve" || (state.is_final() && state != State::Interrupted) {
            holders.retain(|_, holder| *holder != id);
        }
    }
    unattended.sort();
    assert!(
        unattended
            .windows(PER_HOUR + 1)
            .all(|runs| runs[0] + SignedDuration::from_hours(1) <= runs[PER_HOUR]),
        "the cap was passed"
    );

    let effects = &shop.service.borrow().effects;
    for (id, life) in &lives {
        let end = life.last().unwrap().state.unwrap();
        let sent = ["run", "rollback"]
            .map(|effect| effects.iter().filter(|sent| **sent == format!("{effect} {id}")).count());
        let is_doomed = life[0].step["terms"]["input"]["replicas"] == DOOMED;
        let is_honest = match end {
            State::Verified => sent == [1, 0] && !is_doomed,
            State::RolledBack => sent == [1, 1],
            State::Failed | State::Interrupted => sent[1] <= sent[0] && sent[0] <= 1,
            _ => end.is_final() && sent == [0, 0],
        };
        assert!(is_honest, "command {id} is {end} after {sent:?} runs and rollbacks");
        assert_eq!(shop.state(id.parse().unwrap()), end);
        seen.insert(end.to_string());
    }
    assert_eq!(column(&shop.world, "SELECT count(*) FROM commands"), [lives.len()]);
    assert_eq!(column(&shop.world, "SELECT count(*) FROM locks"), [0]);
    assert!(!everything_kept(&shop.world).contains(SECRET));
    seen
}

#[test]
fn no_history_of_faults_breaks_an_invariant() {
    let config = Config {
        cases: 30,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let seen = RefCell::new(BTreeSet::new());
    let outcome = TestRunner::new(config).run(&vec(any_move(), 400), |moves| {
        let shop = Shop::with(allow_autonomy);
        shop.run(change("set", "web", 2));
        let mut tasks = Vec::new();
        for next in moves {
            let started = make(&shop, &mut tasks, next);
            tasks.extend(started);
        }
        drop(tasks);
        calm_down(&shop);
        seen.borrow_mut().extend(assert_invariants(&shop));
        Ok(())
    });
    outcome.unwrap();
    let seen = seen.into_inner();
    for wanted in
        "VERIFIED FAILED ROLLED_BACK INTERRUPTED REFUSED EXPIRED CANCELLED license refer withdraw late-result"
            .split(' ')
    {
        assert!(seen.contains(wanted), "the histories never reached {wanted}");
    }
}

/// The longest way through: held, approved, run, found wanting and rolled back.
async fn life(shop: &Shop) -> Option<()> {
    let id = commands::request(&shop.services, &ROOT, change("scale", "web", DOOMED)).await.ok()?.command.id;
    shop.world.deliver().await;
    approve(&shop.services, &ROOT, id).await.ok()?;
    shop.world.deliver().await;
    Some(())
}

#[test]
fn a_change_survives_a_failure_a_lost_reply_or_a_kill_at_every_call() {
    let whole = Shop::new();
    let before = whole.world.calls();
    block_on(life(&whole));
    let calls = whole.world.calls() - before;
    assert!(assert_invariants(&whole).contains("ROLLED_BACK"));

    for call in 0..calls {
        for fault in [Some(Fault::Refused), Some(Fault::ReplyLost), None] {
            let shop = Shop::new();
            let mut life = task(life(&shop));
            if let Some(fault) = fault {
                shop.world.fail_after(call, fault);
                block_on(life);
            } else {
                while shop.world.calls() < before + call {
                    assert!(life.as_mut().now_or_never().is_none());
                }
                drop(life);
                shop.world.commands.state.take();
            }
            calm_down(&shop);
            assert_invariants(&shop);
        }
    }
}

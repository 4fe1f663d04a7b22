//! No list costs more in a long history than in a short one. Cost is SQLite's count of its own steps.

mod history;
mod lists;

use futures::executor::block_on;
use mnemose_domain::{id::CommandId, lifecycle::State};
use mnemose_store::{
    Page, Paging,
    commands::{self, Filter},
    record::{self, Order},
    sqlite,
};
use serde_json::{Value, json};

use self::history::{History, id};
use crate::{ROOT, column};

/// The lists of `Query` that `lists` measures.
const MEASURED: &str =
    "commands outcomes receipts checkpoints story incidents deadLetters backups members tokens";
/// Those that hold what people have declared or set up, and that no amount of use makes longer.
const DECLARED: &str =
    "secrets servers executors deployments disagreements deploymentLogs schedules healthChecks
    proposals tenants myTenants artifacts availableCloudProviders cloudProjects featureFlags corsOrigins";

#[test]
fn every_list_of_the_api_is_measured_or_does_not_grow_with_use() {
    let schema = include_str!("../../../../../schema.graphql");
    let query = schema.split("\ntype Query {\n").nth(1).unwrap().split("\n}").next().unwrap();
    let (mut lists, mut field) = (Vec::new(), "");
    // A field begins, and its arguments end, one level in.
    for line in query.lines().filter_map(|line| line.strip_prefix("  ").or(line.strip_prefix('\t'))) {
        if line.starts_with(char::is_lowercase) {
            field = line.split(['(', ':']).next().unwrap();
        }
        if !line.starts_with(char::is_whitespace) && (line.ends_with("Connection!") || line.ends_with("]!")) {
            lists.push(field);
        }
    }
    let mut known: Vec<_> = MEASURED.split(' ').chain(DECLARED.split_whitespace()).collect();
    lists.sort_unstable();
    known.sort_unstable();
    assert_eq!(lists, known);
}

#[test]
fn no_page_takes_more_steps_in_a_history_twice_as_long() {
    // In the shorter too, every common value has more rows past the deep cursor than a search looks at.
    let [short, long] = [4_800, 9_600].map(|commands| lists::costs(&History::of(commands)));
    for list in MEASURED.split(' ') {
        assert!(short.iter().any(|(name, _)| name.starts_with(list)), "{list} is not measured");
    }
    let grown: Vec<_> = (short.iter().zip(&long))
        .filter(|((_, short), (_, long))| *short == 0 || *long > short + short / 10)
        .map(|((name, short), (_, long))| format!("{name}: {short} steps, then {long}"))
        .collect();
    assert!(grown.is_empty(), "{grown:#?}");
}

/// Every item, and how many of the pages were empty.
fn walk<T>(first: i32, read: impl Fn(&Paging) -> Page<T>) -> (Vec<T>, usize) {
    let (mut items, mut empty, mut after) = (Vec::new(), 0, None);
    loop {
        let page = read(&Paging::new(first, after).unwrap());
        empty += usize::from(page.items.is_empty());
        items.extend(page.items);
        if !page.has_more {
            return (items, empty);
        }
        after = Some(page.end_cursor.unwrap());
    }
}

#[test]
fn short_and_empty_pages_lose_and_repeat_nothing() {
    let history = History::of(1_010);
    let (world, db) = (&history.world, &history.world.db.state);
    let commands = |first, filter: Filter| {
        let (found, empty) = walk(first, |paging| {
            block_on(commands::search(db, &ROOT, filter.clone(), paging, commands::Extent::Whole)).unwrap()
        });
        (found.iter().map(|record| record.command.id).collect::<Vec<CommandId>>(), empty)
    };
    // The last row that the first page looks at is the tenth match: the page's last, or just past or short of it.
    for first in [9, 10, 11] {
        let by_leaver = Filter { actor: Some("leaver".into()), ..Filter::default() };
        assert_eq!(commands(first, by_leaver), ((0..20).rev().map(id).collect(), 0));
    }
    assert_eq!(commands(9, Filter { actor: Some("nobody".into()), ..Filter::default() }), (vec![], 1));
    let unresolved = Filter { states: vec![State::Interrupted], unresolved: true, ..Filter::default() };
    assert_eq!(commands(9, unresolved), ((10..20).rev().map(id).collect(), 0));

    // Five receipts hold the first text, and a fifth of all the second.
    let old: CommandId = id(3);
    for (text, first, is_rare) in [(old.to_string(), 2, true), ("admit-read".into(), 100, false)] {
        for (order, keyword) in [(Order::NewestFirst, "DESC"), (Order::OldestFirst, "ASC")] {
            let filter = record::Filter { text: Some(text.clone()), ..record::Filter::default() };
            let (found, empty) = walk(first, |paging| {
                block_on(record::search(db, ROOT.tenant, filter.clone(), order, paging)).unwrap()
            });
            let all =
                format!("SELECT number FROM receipts WHERE instr(body, '{text}') ORDER BY number {keyword}");
            assert_eq!(
                found.iter().map(|entry| json!(entry.number)).collect::<Vec<_>>(),
                column(world, &all)
            );
            assert!(found.len() >= 5 && (empty >= 4) == is_rare, "{} found, {empty} empty", found.len());
        }
    }
}

#[test]
fn commands_that_finished_before_there_were_counts_are_counted_alike() {
    let world = History::of(60).world;
    let counts = || -> Vec<Value> {
        let days = column(&world, "SELECT * FROM daily_outcomes ORDER BY 1, 2, 3");
        [days, column(&world, "SELECT * FROM track_records ORDER BY 1, 2, 3, 4, 5, 6")].concat()
    };
    let kept = counts();
    let migration = &sqlite::migrations().unwrap()[5];
    let backfills = migration.split(";\n\n").filter(|statement| statement.starts_with("INSERT"));
    for sql in ["DELETE FROM daily_outcomes", "DELETE FROM track_records"].into_iter().chain(backfills) {
        column(&world, sql);
    }
    assert_eq!(counts(), kept);
    for table in ["daily_outcomes", "track_records"] {
        assert_eq!(column(&world, &format!("SELECT sum(commands) FROM {table}")), [60]);
    }
}

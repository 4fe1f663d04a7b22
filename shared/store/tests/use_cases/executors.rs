use futures::{executor::block_on, future::join_all};
use jiff::SignedDuration;
use mnemose_domain::{
    evidence::Phase,
    executor::{Answer, Call, LEASE, WAIT},
    lifecycle::State,
    playbook::{Ending, Report},
    principal::Role,
    request::Request,
    system::{self, EXECUTORS_VARIABLE},
};
use mnemose_store::{
    Paging, Refusal, Runtime, commands, executors,
    fakes::Fault,
    secrets,
    servers::{self, Status},
    tokens::Holder,
};
use serde_json::json;

use crate::{
    ROOT, column,
    farm::{Executor, add_fleet, came_through, job_in, on, without},
    record,
    shop::Shop,
};

fn farm() -> Shop {
    Shop::with(add_fleet)
}

fn other_files(catalog: &mut serde_json::Value) {
    add_fleet(catalog);
    catalog["repository"]["digest"] = "d2".into();
}

#[test]
fn a_playbook_is_previewed_approved_run_and_verified_with_no_message_to_the_runner() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let id = block_on(commands::request(&shop.services, &ROOT, on("site", "www"))).unwrap().command.id;
    assert_eq!(executor.call(Call::Wait).unwrap(), Answer::Work);
    let preview = executor.claim().unwrap();
    assert_eq!(
        (preview.phase, preview.check_mode, &preview.scope.servers[..]),
        (Phase::Preview, true, &["www1".into(), "www2".into()][..])
    );
    assert_eq!(executor.finish(&preview, 2), None);
    assert_eq!(shop.command(id).gate.preview.unwrap().forecast.unwrap().changed, 4);
    assert_eq!(executor.claim(), None);

    shop.approve(&ROOT, id).unwrap();
    let run = executor.claim().unwrap();
    assert_eq!((run.phase, run.check_mode, shop.state(id)), (Phase::Run, false, State::Running));
    let verify = executor.finish(&run, 2).unwrap();
    assert_eq!((verify.check_mode, verify.playbook.as_str(), &verify.tags), (true, "site.yml", &run.tags));
    assert_eq!(executor.finish(&verify, 0), None);
    assert_eq!(shop.state(id), State::Verified);
    assert!(shop.world.commands.state.borrow().is_empty());
    assert_eq!(column(&shop.world, "SELECT (SELECT count(*) FROM jobs) + (SELECT count(*) FROM locks)"), [0]);
}

#[test]
fn a_failed_verification_is_rolled_back_with_the_approved_files_whatever_was_applied_since() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let run = executor.started(on("site", "www"));
    shop.apply(&ROOT, |_| ()).unwrap();
    let rollback = executor.finish(&executor.finish(&run, 1).unwrap(), 1).unwrap();
    assert_eq!(
        (rollback.playbook.as_str(), rollback.check_mode, rollback.tags.len()),
        ("undo.yml", false, 0)
    );
    assert_eq!(rollback.repository, run.repository);
    executor.finish(&rollback, 1);
    shop.assert_ended(run.command, State::RolledBack, "www1 would still change");
}

#[test]
fn each_way_in_which_a_phase_goes_wrong_has_its_own_end() {
    let not_started = || Report::of(Ending::NotStarted { cause: "its files differ".into() });
    let cut_short = || Report::of(Ending::CutShort { cause: "it ran out of time".into() });
    let silent = || Report::of(Ending::Exited { code: 0, error: None });
    let cases = [
        (Phase::Run, not_started(), State::Refused, "its files differ"),
        (Phase::Run, cut_short(), State::Interrupted, "it ran out of time, so the outcome is unknown"),
        (Phase::Run, without("www2", silent()), State::Failed, "www2 is unreachable; no play reached www1"),
        (Phase::Verify, not_started(), State::Interrupted, "its verification could not start"),
        (Phase::Verify, cut_short(), State::Interrupted, "out of time"),
        (
            Phase::Rollback,
            silent(),
            State::Failed,
            "would still change; then, in the rollback, no play reached",
        ),
        (Phase::Rollback, cut_short(), State::Interrupted, "in the rollback, it ran out of time"),
    ];
    for (phase, report, state, cause) in cases {
        let shop = farm();
        let executor = Executor::enrol(&shop, "age1a");
        let mut job = executor.started(on("site", "www"));
        while job.phase != phase {
            job = executor.finish(&job, 1).unwrap();
        }
        assert_eq!(executor.report(&job, report), None);
        shop.assert_ended(job.command, state, cause);
    }
}

#[test]
fn an_approval_is_void_once_other_files_are_applied() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let id = executor.approved(on("site", "www"));
    shop.apply(&ROOT, other_files).unwrap();
    assert_eq!(executor.claim(), None);
    shop.assert_ended(id, State::Refused, "the repository has changed");
}

#[test]
fn of_executors_that_claim_at_once_one_gets_the_job_and_no_other_can_touch_it() {
    let shop = farm();
    let all: Vec<_> = (0..5).map(|number| Executor::enrol(&shop, &format!("age1{number}"))).collect();
    let race = || {
        let claims = all.iter().map(|executor| {
            executors::answer(
                &shop.services,
                &executor.member,
                Call::Claim { attempt: executor.new_attempt() },
            )
        });
        let answers = block_on(join_all(claims)).into_iter().enumerate();
        let mut jobs: Vec<_> =
            answers.filter_map(|(index, answer)| Some((index, job_in(answer.unwrap())?))).collect();
        assert_eq!(jobs.len(), 1);
        jobs.remove(0)
    };
    let id = shop.ask(&ROOT, on("site", "www"));
    let (winner, preview) = race();
    all[winner].finish(&preview, 1);
    shop.approve(&ROOT, id).unwrap();
    let (winner, run) = race();

    let other = &all[(winner + 1) % all.len()];
    assert_eq!((other.beat(&run), other.finish(&run, 1)), (Answer::Stop, None));
    assert_eq!(job_in(other.call(Call::Claim { attempt: run.attempt }).unwrap()), None);
    assert_eq!(shop.state(id), State::Running);
}

#[test]
fn changes_of_one_server_keep_their_order_and_others_pass_them() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let ids = ["www1", "www", "pg", "www2"].map(|target| executor.previewed(on("site", target)));
    ids.iter().for_each(|&id| drop(shop.approve(&ROOT, id).unwrap()));
    let claimed: Vec<_> = std::iter::from_fn(|| executor.claim()).collect();
    assert_eq!(
        claimed.iter().map(|job| job.command).collect::<Vec<_>>(),
        [ids[0], ids[2]],
        "www2 is free, but not next"
    );
    assert_eq!(record(&shop.world, ids[1]).locked_by, Some(ids[0]));
    assert_eq!(executor.call(Call::Wait).unwrap(), Answer::Nothing);
    executor.finish(&executor.finish(&claimed[0], 1).unwrap(), 0);
    assert_eq!(executor.claim().unwrap().command, ids[1]);
}

#[test]
fn heartbeats_keep_a_long_run_and_silence_interrupts_it_for_good() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let run = executor.started(on("site", "www"));
    for _ in 0..200 {
        shop.world.wait(LEASE / 2);
        block_on(mnemose_store::sweep::sweep(&shop.services)).unwrap();
        shop.settle();
        assert_eq!(executor.beat(&run), Answer::Continue);
    }
    let underway = record(&shop.world, run.command).execution.unwrap().underway.unwrap();
    assert_eq!(
        (shop.state(run.command), underway.log.text.as_str(), underway.log.offset),
        (State::Running, "TASK", 7)
    );

    shop.minutes_pass(1);
    shop.assert_ended(run.command, State::Interrupted, "the executor fell silent");
    assert_eq!(executor.claim(), None);
    assert_eq!(executor.beat(&run), Answer::Continue);
    let resolve = || block_on(commands::resolve(&shop.services, &ROOT, run.command, None));
    assert!(resolve().unwrap_err().to_string().contains("the playbook is still running"));
    shop.world.wait(LEASE);
    resolve().unwrap();
    assert_eq!(executor.beat(&run), Answer::Stop);

    assert_eq!([executor.finish(&run, 1), executor.finish(&run, 1)], [None, None]);
    let late = record(&shop.world, run.command).evidence.into_iter().filter(|seen| seen.is_late);
    assert_eq!((late.count(), shop.state(run.command)), (1, State::Interrupted));
}

#[test]
fn a_command_says_when_no_executor_is_online_and_expires_if_none_comes() {
    let shop = farm();
    let id = shop.ask(&ROOT, on("site", "www"));
    let is_online =
        || record(&shop.world, id).execution.unwrap().has_executor_online(shop.world.runtime.now());
    assert!(!is_online());
    let executor = Executor::enrol(&shop, "age1a");
    assert!(is_online());
    executor.call(Call::Leave).unwrap();
    assert!(!is_online());
    shop.minutes_pass(59);
    assert_eq!(shop.state(id), State::Requested);
    shop.minutes_pass(1);
    shop.assert_ended(id, State::Expired, "no executor took it up");

    let id = shop.ask(&ROOT, on("site", "www"));
    executor.claim().unwrap();
    shop.minutes_pass(1);
    shop.assert_ended(id, State::Refused, "fell silent during the preview");
}

#[test]
fn an_idle_executor_stays_online_on_few_queries_and_fewer_writes() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let changes = || column(&shop.world, "SELECT total_changes()")[0].as_i64().unwrap();
    let (began, calls, writes) = (shop.world.runtime.now(), shop.world.calls(), changes());
    for _ in 0..12 {
        assert_eq!(executor.call(Call::Wait).unwrap(), Answer::Nothing);
    }
    assert_eq!(shop.world.runtime.now().duration_since(began), WAIT * 12);
    assert_eq!((shop.world.calls() - calls, changes() - writes), (12 * 9, 2));
    let listed = block_on(executors::list(&shop.services, system::TENANT, &Paging::new(9, None).unwrap()));
    assert!(listed.unwrap().items[0].is_online);
}

#[test]
fn cancelling_stops_the_playbook_and_claims_no_outcome() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let cancel =
        |id| block_on(commands::cancel(&shop.services, &ROOT, id, None)).unwrap().command.progress.state;
    let run = executor.started(on("site", "www"));
    assert_eq!([cancel(run.command), cancel(run.command)], [State::Running; 2]);
    assert_eq!(executor.beat(&run), Answer::Stop);
    executor.report(&run, Report::of(Ending::CutShort { cause: "it was stopped".into() }));
    shop.assert_ended(
        run.command,
        State::Interrupted,
        "root cancelled it while it ran, so the outcome is unknown",
    );

    let verify = executor.finish(&executor.started(on("site", "pg")), 1).unwrap();
    cancel(verify.command);
    assert_eq!(executor.finish(&verify, 1), None, "nothing more is changed, even to roll back");

    let unseen = executor.started(on("site", "pg"));
    cancel(unseen.command);
    assert_eq!(executor.call(Call::Claim { attempt: unseen.attempt }).unwrap(), Answer::Nothing);
    shop.assert_ended(unseen.command, State::Refused, "root cancelled it");

    for operation in ["facts", "site"] {
        let id = shop.ask(&ROOT, on(operation, "pg"));
        let harmless = executor.claim().unwrap();
        assert_eq!((cancel(id), executor.beat(&harmless)), (State::Cancelled, Answer::Stop));
    }
}

#[test]
fn whichever_call_fails_or_loses_its_reply_each_playbook_is_handed_out_as_one_job() {
    for fault in [Fault::Refused, Fault::ReplyLost] {
        for calls in 0.. {
            let shop = farm();
            let executor = Executor::enrol(&shop, "age1a");
            let id = executor.approved(on("site", "www"));
            let before = shop.world.calls();
            shop.world.fail_after(calls, fault);
            let insist =
                |call: Call| job_in(executor.call(call.clone()).or_else(|_| executor.call(call)).unwrap());

            let (mut job, mut phases) = (insist(Call::Claim { attempt: executor.new_attempt() }), Vec::new());
            while let Some(now) = job {
                phases.push(now.phase);
                job = insist(Call::Report {
                    attempt: now.attempt,
                    phase: now.phase,
                    report: came_through(&now, 1),
                });
            }
            assert_eq!(phases, [Phase::Run, Phase::Verify, Phase::Rollback], "{fault:?} after {calls}");
            let done = record(&shop.world, id);
            assert_eq!((done.command.progress.state, done.evidence.len()), (State::RolledBack, 4));
            if shop.world.calls() - before <= calls {
                break;
            }
        }
    }
}

#[test]
fn a_freeze_during_the_preview_refuses_the_command_and_ends_the_job() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let id = shop.ask(&ROOT, on("site", "www"));
    let preview = executor.claim().unwrap();
    block_on(shop.world.sql("UPDATE tenants SET frozen = 1")).unwrap();
    assert_eq!(executor.finish(&preview, 1), None);
    shop.assert_ended(id, State::Refused, "frozen");
    assert_eq!(column(&shop.world, "SELECT count(*) FROM jobs"), [0]);
}

#[test]
fn audits_and_kept_reads_give_each_server_its_own_reading_and_a_failure_is_unknown() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let readings = || {
        let page =
            block_on(servers::list(&*shop.services.db, system::TENANT, &Paging::new(9, None).unwrap()));
        page.unwrap().items.into_iter().map(|server| server.readings).collect::<Vec<_>>()
    };
    let statuses =
        || readings().iter().map(|all| all.iter().map(|one| one.status).collect()).collect::<Vec<Vec<_>>>();
    executor.previewed(Request { dry_run: true, ..on("site", "all") });
    assert_eq!(statuses(), [[]; 3], "a dry run may ask about any input, so it is no audit");

    shop.ask(&ROOT, Request { audit: true, ..on("site", "all") });
    let audit = executor.claim().unwrap();
    let mut report = without("pg1", came_through(&audit, 0));
    report.servers.get_mut("www2").unwrap().changed = 1;
    executor.report(&audit, report);
    assert_eq!(statuses(), [[Status::Unknown], [Status::InSync], [Status::Drifted]]);

    shop.apply(&ROOT, other_files).unwrap();
    assert_eq!(statuses(), [[Status::Unknown]; 3]);

    let id = shop.ask(&ROOT, on("facts", "www1"));
    let read = executor.claim().unwrap();
    let mut report = came_through(&read, 0);
    report.servers.get_mut("www1").unwrap().data.insert("kernel".into(), "6.1".into());
    assert_eq!(
        (read.check_mode, executor.report(&read, report), shop.state(id)),
        (true, None, State::Verified)
    );
    assert_eq!((&readings()[1][0].data, readings()[1][0].command_id), (&json!({ "kernel": "6.1" }), id));

    shop.world.wait(SignedDuration::from_hours(1));
    shop.ask(&ROOT, on("facts", "www1"));
    let read = executor.claim().unwrap();
    executor.report(&read, without("www1", came_through(&read, 0)));
    let latest = &readings()[1][0];
    assert_eq!(
        (latest.status, &latest.data, latest.observed_at),
        (Status::Unknown, &json!({}), shop.world.runtime.now())
    );
}

#[test]
fn a_sealed_secret_goes_only_to_an_executor_that_it_was_sealed_to() {
    let shop = farm();
    let first = Executor::enrol(&shop, "age1a");
    let sealed = "-----BEGIN AGE ENCRYPTED FILE-----";
    let set = |key: &str| {
        block_on(secrets::set_sealed(&shop.services, &ROOT, "api-key", sealed.into(), &[key.into()]))
    };
    let refusal = |executor: &Executor, cause| {
        let id = shop.ask(&ROOT, on("rotate", "pg"));
        assert_eq!(executor.claim(), None);
        shop.assert_ended(id, State::Refused, cause);
    };
    refusal(&first, "api-key is not set for the executors");
    let in_the_clear = block_on(secrets::set(&shop.services, &ROOT, "api-key", None, "a plain value"));
    assert!(matches!(
        [in_the_clear, set("age1stranger")],
        [Err(Refusal::Invalid(_)), Err(Refusal::Conflict(_))]
    ));
    set("age1a").unwrap();
    refusal(&Executor::enrol(&shop, "age1b"), "was set before the executor");
    shop.ask(&ROOT, on("rotate", "pg"));
    assert_eq!(first.claim().unwrap().secrets["key"].sealed, sealed);
}

#[test]
fn only_an_executors_token_enrols_and_only_with_its_first_key() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    executor.enrol_as("age1a").unwrap();
    assert_eq!(column(&shop.world, "SELECT count(*) FROM receipts WHERE kind = 'enrol-executor'"), [1]);
    let refusal = |executor: &Executor, key| executor.enrol_as(key).unwrap_err().to_string();
    assert!(refusal(&executor, "age1b").contains("has enrolled with another key"));
    for member in [ROOT.clone(), shop.token(&ROOT, Holder::NewMember(Role::Agent)).unwrap()] {
        assert!(refusal(&Executor { shop: &shop, member }, "age1c").contains("--role executor"));
    }
    shop.world.runtime.variables.borrow_mut().insert(EXECUTORS_VARIABLE, "refused".into());
    assert!(refusal(&executor, "age1a").contains("--allow-executors"));
}

#[test]
fn a_wait_ends_when_work_comes_in_its_course() {
    let shop = farm();
    let executor = Executor::enrol(&shop, "age1a");
    let id = executor.previewed(on("site", "www"));
    let wait = executors::answer(&shop.services, &executor.member, Call::Wait);
    let began = shop.world.runtime.now();
    let (answer, _) = block_on(futures::future::join(wait, crate::shop::approve(&shop.services, &ROOT, id)));
    assert_eq!(answer.unwrap(), Answer::Work);
    assert!(shop.world.runtime.now() > began, "the first look found it");
}

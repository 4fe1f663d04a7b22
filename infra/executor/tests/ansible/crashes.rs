//! Whatever ends, no process is left, no job runs twice and no result is lost.

use std::fs;

use mnemose_domain::evidence::Phase;
use mnemose_domain::executor::{Call, Job};
use mnemose_domain::playbook::{Ending, Status};
use rustix::process::{Pid, Signal, test_kill_process};
use serde_json::json;

use crate::bench::{Bench, assert_has, eventually};

/// Starts a daemon, and then waits for the file `go`.
const HOLD: &str = r#"#!/bin/sh
echo run >> "$2/runs"
"$1" -c 'import os, sys, time
if os.fork(): sys.exit()
os.setsid()
print(os.getpid(), flush=True)
while not os.path.exists(sys.argv[1]): time.sleep(0.05)' "$2/go" >> "$2/pids" 2> /dev/null < /dev/null
echo $$ >> "$2/pids"
until [ -e "$2/go" ]; do sleep 0.05; done
"#;

const PLAYBOOK: &str = r#"
- hosts: all
  tasks:
    - { name: First, debug: {}, changed_when: true }
    - { name: Hold, raw: "{{ playbook_dir }}/hold {{ ansible_playbook_python }} {{ out }}" }
"#;

fn bench() -> (Bench, Job) {
    let bench = Bench::with(&[("site.yml", PLAYBOOK), ("hold", HOLD), ("verify.yml", "- hosts: all\n")]);
    let job = bench.job("site.yml", &["web1"]);
    (bench, job)
}

/// Gives the processes of the task that holds.
fn hold(bench: &Bench, job: &Job) -> Vec<Pid> {
    fs::write(bench.path("out/pids"), "").unwrap();
    bench.offer(job);
    eventually("the task", || {
        let pids: Vec<_> =
            bench.read("out/pids").lines().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect();
        (pids.len() == 2).then_some(pids)
    })
}

fn are_gone(pids: &[Pid]) -> bool {
    pids.iter().all(|pid| test_kill_process(*pid).is_err())
}

fn cut_short(cause: &str) -> Ending {
    Ending::CutShort { cause: cause.into() }
}

#[test]
fn a_stop_and_a_second_signal_each_end_the_whole_tree() {
    let (bench, job) = bench();
    let mut executor = bench.start();
    let pids = hold(&bench, &job);
    let is_live = |call: &Call| matches!(call, Call::Heartbeat { log, .. } if log.text.contains("TASK Hold"));
    eventually("the log", || bench.gateway.script().calls.iter().any(is_live).then_some(()));
    bench.gateway.script().says_stop = true;
    let report = bench.report(&job, Phase::Run);
    assert!(are_gone(&pids));
    assert_eq!(report.ending, cut_short("it was cancelled"));
    assert_eq!((report.servers["web1"].changed, report.servers["web1"].status), (1, Status::Failed));

    bench.gateway.script().says_stop = false;
    let job = bench.job("site.yml", &["web1"]);
    let pids = hold(&bench, &job);
    executor.signal(Signal::TERM);
    executor.signal(Signal::INT);
    assert!(executor.ended().success() && are_gone(&pids));
    assert_eq!(bench.report(&job, Phase::Run).ending, cut_short("its executor was stopped"));
}

#[test]
fn a_killed_executor_takes_ansible_along_and_reports_the_job_as_cut_short() {
    let (bench, mut job) = bench();
    job.vars.insert("input".into(), json!("an input of the job"));
    let executor = bench.start();
    let pids = hold(&bench, &job);
    assert!(!bench.state().contains("an input of the job"));
    executor.signal(Signal::KILL);
    eventually("the tree's end", || are_gone(&pids).then_some(()));

    let _executor = bench.start();
    assert_eq!(bench.report(&job, Phase::Run).ending, cut_short("its executor died while it ran"));
    assert_eq!(bench.read("out/runs"), "run\n");

    let hurried = Job { time_limit: "200ms".parse().unwrap(), ..bench.job("site.yml", &["web1"]) };
    assert_has(&json!(bench.run(&hurried).ending).to_string(), "past its time limit of 200ms");
}

#[test]
fn a_result_outlasts_an_outage_a_revoked_token_and_a_restart() {
    let (bench, job) = bench();
    bench.gateway.script().verification = Some(bench.job("verify.yml", &["web1"]));
    let mut executor = bench.start();
    hold(&bench, &job);
    bench.gateway.script().is_down = true;
    fs::write(bench.path("out/go"), "").unwrap();
    eventually("the report on disk", || bench.state().contains(r#""kind":"exited""#).then_some(()));
    bench.gateway.script().has_revoked = true;
    bench.gateway.script().is_down = false;
    assert!(!executor.ended().success());

    bench.gateway.script().has_revoked = false;
    let mut executor = bench.start();
    assert_eq!(bench.report(&job, Phase::Run).ending, Ending::Exited { code: 0, error: None });
    // The verification is under way, and one signal lets it finish.
    executor.signal(Signal::TERM);
    assert!(executor.ended().success());
    assert_eq!(bench.report(&job, Phase::Verify).ending, Ending::Exited { code: 0, error: None });
    assert_eq!(bench.gateway.script().calls.last(), Some(&Call::Leave));
    assert_eq!(bench.read("out/runs"), "run\n");
    assert_eq!(fs::read_dir(bench.path("state/journal")).unwrap().count(), 0);
}

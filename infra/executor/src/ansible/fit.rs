//! Makes a report small enough for the gateway. Counts and statuses are never what gives way.

use mnemose_domain::executor::MAX_REPORT_BYTES;
use mnemose_domain::playbook::{Ending, REMARK, Report, ServerReport, Status, Task, TaskResult};
use serde::Serialize;

use crate::log::shorten;

/// Text is cut down to this before tasks are left out.
const SHORTEST_TEXT: usize = 256;

pub fn fit(mut report: Report) -> Report {
    if size(&report) <= MAX_REPORT_BYTES {
        return report;
    }
    // Data cannot be cut, so a server whose data finds no room is not read.
    let bare = within(&report, 0);
    let mut excess = size(&bare).saturating_sub(MAX_REPORT_BYTES);
    let mut by_size: Vec<_> = report.servers.iter_mut().zip(bare.servers.values()).collect();
    by_size.sort_by_cached_key(|(_, bare)| std::cmp::Reverse(size(&bare.data)));
    for ((_, server), bare) in by_size.into_iter().filter(|(_, bare)| !bare.data.is_empty()) {
        if excess > 0 {
            refuse_data(server);
            excess = (excess + size(&server_within(server, 0))).saturating_sub(size(bare));
        }
    }
    let most = (2 * MAX_REPORT_BYTES / report.servers.len().max(1)).min(MAX_REPORT_BYTES);
    let allowances = std::iter::successors(Some(most), |bytes| (*bytes > 0).then_some(bytes * 2 / 3));
    let mut smaller = allowances.map(|allowance| within(&report, allowance));
    smaller.find(|report| size(report) <= MAX_REPORT_BYTES).unwrap_or_else(|| {
        Report::of(Ending::CutShort { cause: "what it did is too large to report".into() })
    })
}

pub fn refuse_data(server: &mut ServerReport) {
    server.data.clear();
    if server.status == Status::Ok {
        server.status = Status::Failed;
        server.tasks.push(remark("set_stats", "too much data; ask less"));
    }
}

/// A failure that the executor found, and no task of the playbook.
pub fn remark(name: &str, message: &str) -> Task {
    let (name, message) = (name.into(), Some(message.into()));
    Task { name, module: REMARK.into(), result: TaskResult::Failed, diff: None, message }
}

/// With about `allowance` bytes of tasks for each server.
fn within(report: &Report, allowance: usize) -> Report {
    let servers =
        report.servers.iter().map(|(name, server)| (name.clone(), server_within(server, allowance)));
    let log = shorten(&report.log, (allowance * report.servers.len().max(1) / 8).max(SHORTEST_TEXT));
    Report { ending: report.ending.clone(), servers: servers.collect(), log }
}

fn server_within(server: &ServerReport, allowance: usize) -> ServerReport {
    let cut = |task: &Task, limit: usize| Task {
        name: abridge(&task.name, limit),
        module: task.module.clone(),
        result: task.result,
        diff: task.diff.as_ref().map(|diff| shorten(diff, limit)),
        message: task.message.as_ref().map(|message| abridge(message, limit)),
    };
    let (failure, others) = match server.tasks.split_last() {
        Some((last, others)) if last.result == TaskResult::Failed => (Some(last), others),
        _ => (None, &server.tasks[..]),
    };
    let texts = others.iter().filter(|task| task.diff.is_some()).count();
    let limit = (allowance / (texts + 1)).max(SHORTEST_TEXT);
    let mut spent = 0;
    let kept = others.iter().map(|task| cut(task, limit)).take_while(|task| {
        spent += size(task);
        spent <= allowance
    });
    let mut tasks: Vec<_> = kept.collect();
    let omitted = server.omitted + u32::try_from(others.len() - tasks.len()).unwrap_or_default();
    tasks.extend(failure.map(|task| cut(task, (allowance / 2).max(24))));
    ServerReport { tasks, omitted, data: server.data.clone(), ..*server }
}

fn abridge(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]) }
}

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(usize::MAX, |json| json.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(count: usize, server: impl Fn(usize) -> ServerReport) -> Report {
        let servers = (0..count).map(|index| (format!("{index:0>128}"), server(index))).collect();
        Report { ending: Ending::Exited { code: 2, error: None }, servers, log: "\u{1}".repeat(128 * 1024) }
    }

    #[test]
    fn a_thousand_servers_fit_with_their_counts_and_their_failures() {
        let changed =
            Task { result: TaskResult::Changed, diff: Some("+\"\n".repeat(100)), ..remark("copy", "") };
        let failed = Task {
            module: "ansible.builtin.systemd_service".into(),
            ..remark(&"n".repeat(200), &"m".repeat(500))
        };
        let tasks = vec![changed.clone(), changed, failed];
        let server = ServerReport { status: Status::Failed, changed: 2, tasks, ..Default::default() };
        let fitted = fit(report(1000, |_| server.clone()));
        assert!(size(&fitted) <= MAX_REPORT_BYTES && fitted.log.contains("bytes cut"));
        assert_eq!(fitted.servers.len(), 1000);
        for server in fitted.servers.values() {
            assert_eq!((server.changed, server.omitted as usize + server.tasks.len()), (2, 3));
            assert!(server.failure().unwrap().contains("mmm"));
        }
    }

    #[test]
    fn only_a_server_whose_data_finds_no_room_fails() {
        let data = |bytes: usize| [("lines".to_owned(), "x".repeat(bytes).into())].into_iter().collect();
        let fitted =
            fit(report(3, |index| ServerReport { data: data(100_000 * (index + 1)), ..Default::default() }));
        let seen: Vec<_> = fitted.servers.values().map(|server| (server.status, server.data.len())).collect();
        assert_eq!(seen, [(Status::Ok, 1), (Status::Ok, 1), (Status::Failed, 0)]);
    }
}

//! From Ansible's events to a log and a report. All text is masked as it comes in, before it is cut.

use std::collections::BTreeMap;

use mnemose_domain::executor::MAX_REPORT_BYTES;
use mnemose_domain::playbook::{Ending, Report, ServerReport, Status, Task, TaskResult};
use serde_json::Value;
use tokio::sync::watch;

use super::event::{Event, Outcome, TaskEvent};
use super::fit;
use crate::log::{Log, shorten};
use crate::mask::Mask;

const MAX_DIFF_BYTES: usize = 64 * 1024;
const MAX_MESSAGE_BYTES: usize = 4 * 1024;
/// Of all servers' tasks, and again of their data, until the report is made to fit.
const MAX_HELD_BYTES: usize = 8 * MAX_REPORT_BYTES;
/// Of what is printed beside the events. The rest is not even masked.
const MAX_OVERHEARD_BYTES: usize = 4 * 1024 * 1024;

pub struct Transcript<'a> {
    pub mask: Mask,
    log: &'a watch::Sender<Log>,
    servers: BTreeMap<String, Progress>,
    /// One server's part of [`MAX_HELD_BYTES`].
    share: usize,
    data_bytes: usize,
    /// What was printed before the repository's secrets were known.
    early: Option<String>,
    overheard: usize,
    complaint: String,
    fault: Option<String>,
    has_ended: bool,
}

#[derive(Default)]
struct Progress {
    report: ServerReport,
    held: usize,
    /// The latest, which a `rescue` may make up for.
    failure: Option<Task>,
}

impl<'a> Transcript<'a> {
    pub fn new(servers: usize, log: &'a watch::Sender<Log>) -> Self {
        Self {
            mask: Mask::default(),
            log,
            servers: BTreeMap::new(),
            share: MAX_HELD_BYTES / servers.max(1),
            data_bytes: 0,
            early: Some(String::new()),
            overheard: 0,
            complaint: String::new(),
            fault: None,
            has_ended: false,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// The last error that Ansible printed, or else its last words.
    pub fn complaint(&self) -> Option<String> {
        let said = self.fault().unwrap_or(&self.complaint).trim();
        let said = said.trim_start_matches("[ERROR]: ").trim_start_matches("ERROR! ");
        (!said.is_empty()).then(|| said.into())
    }

    /// The repository's secrets are known from here on.
    pub fn begin(&mut self) {
        if let Some(early) = self.early.take().filter(|early| !early.is_empty()) {
            let early = self.mask.text(&early);
            self.write(&early);
        }
    }

    /// Takes a line that is no event: a warning, an error, or another callback's output.
    pub fn overhear(&mut self, line: &str) {
        let is_error = line.starts_with("[ERROR]") || line.starts_with("ERROR!");
        let had_room = self.overheard <= MAX_OVERHEARD_BYTES;
        self.overheard += line.len();
        if line.trim().is_empty() || !(had_room || is_error) {
            return;
        }
        let mut masked = self.mask.text(line) + "\n";
        if is_error || (self.complaint.len() > MAX_MESSAGE_BYTES && !self.complaint.contains("ERROR")) {
            self.complaint.clear();
        }
        if self.complaint.len() <= MAX_MESSAGE_BYTES {
            self.complaint += &masked;
        }
        if had_room && self.overheard > MAX_OVERHEARD_BYTES {
            masked += "[… all further warnings and plugins' output cut …]";
        }
        match &mut self.early {
            Some(early) if had_room => *early += &masked,
            _ => self.write(&masked),
        }
    }

    pub fn record(&mut self, event: Event) {
        match event {
            Event::Secret { value } => self.mask.learn(&value),
            Event::Inventory { .. } => {}
            Event::Play { name, servers } => {
                servers.into_iter().for_each(|server| _ = self.servers.entry(server).or_default());
                let line = format!("PLAY {}", self.mask.text(&name));
                self.write(&line);
            }
            Event::Task { name } => {
                let line = format!("TASK {}", self.mask.text(&name));
                self.write(&line);
            }
            Event::Result(event) => self.record_task(event),
            Event::Data { server, data } => {
                let data = data.map(|data| self.mask.value(data.into()));
                self.data_bytes += data.as_ref().map_or(0, |data| data.to_string().len());
                let report = &mut self.servers.entry(server).or_default().report;
                match data {
                    Some(Value::Object(data)) if self.data_bytes <= MAX_HELD_BYTES => report.data = data,
                    _ => fit::refuse_data(report),
                }
            }
            Event::End { failed, unfinished } => {
                self.has_ended = true;
                failed.into_iter().for_each(|server| self.servers.entry(server).or_default().fail(true));
                unfinished.into_iter().for_each(|server| self.servers.entry(server).or_default().fail(false));
            }
            Event::Fault { cause } => self.fault = Some(self.mask.text(&cause)),
        }
    }

    fn record_task(&mut self, event: TaskEvent) {
        let TaskEvent {
            server,
            name,
            module,
            outcome,
            checked,
            asserted,
            changed,
            unpredicted,
            diffs,
            message,
        } = event;
        let name = self.mask.text(&name);
        let diff: String = diffs.iter().map(|diff| self.mask.diff(diff)).collect();
        let diff = (!diff.is_empty()).then(|| shorten(&diff, MAX_DIFF_BYTES));
        let message = message.map(|message| shorten(&self.mask.text(&message), MAX_MESSAGE_BYTES));
        let word = match outcome {
            Outcome::Unreachable => "unreachable",
            Outcome::Failed => "failed",
            Outcome::Ignored => "failed, which is ignored",
            _ if changed => "changed",
            _ if unpredicted => "not predicted: it cannot run in check mode",
            Outcome::Skipped => "skipped",
            Outcome::Ok => "ok",
        };
        let details = message.iter().chain(&diff).flat_map(|text| text.lines());
        self.write(&details.fold(format!("  {server}: {word}"), |text, line| text + "\n    " + line));

        let task = |result, diff, message| Task {
            name: name.clone(),
            module: module.clone(),
            result,
            diff,
            message,
        };
        let progress = self.servers.entry(server).or_default();
        progress.report.checked += u32::from(checked);
        progress.report.asserted += u32::from(asserted);
        if changed {
            progress.report.changed += 1;
            progress.keep(task(TaskResult::Changed, diff, None), self.share);
        }
        if unpredicted {
            progress.report.unpredicted += 1;
            progress.keep(task(TaskResult::Unpredicted, None, None), self.share);
        }
        // Even under `ignore_unreachable`: a task did not happen there.
        if outcome == Outcome::Unreachable {
            progress.report.status = Status::Unreachable;
        }
        if outcome == Outcome::Unreachable
            || (outcome == Outcome::Failed && progress.report.status == Status::Ok)
        {
            progress.failure = Some(task(TaskResult::Failed, None, message));
        }
    }

    pub fn into_report(mut self, mut ending: Ending) -> Report {
        self.begin();
        // A secret that was learnt late may be in what came before it.
        let mask = &mut self.mask;
        if let Ending::NotStarted { cause }
        | Ending::CutShort { cause }
        | Ending::Exited { error: Some(cause), .. } = &mut ending
        {
            *cause = shorten(&mask.text(cause), MAX_MESSAGE_BYTES);
        }
        let mut servers = BTreeMap::new();
        for (name, mut progress) in self.servers {
            if !self.has_ended {
                progress.fail(false);
            }
            let Progress { mut report, failure, .. } = progress;
            report.tasks.extend(failure.filter(|_| report.status != Status::Ok));
            for task in &mut report.tasks {
                let texts = [&mut task.name].into_iter().chain(&mut task.diff).chain(&mut task.message);
                texts.for_each(|text| *text = mask.text(text));
            }
            servers.insert(name, report);
        }
        let log = mask.text(&self.log.borrow().text());
        fit::fit(Report { ending, servers, log })
    }

    fn write(&self, masked: &str) {
        self.log.send_modify(|log| log.add(masked));
    }
}

impl Progress {
    fn keep(&mut self, mut task: Task, share: usize) {
        let room = share.saturating_sub(self.held);
        if room == 0 {
            self.report.omitted += 1;
            return;
        }
        task.diff = task.diff.map(|diff| shorten(&diff, room / 2));
        self.held += size_of::<Task>() + task.name.len() + task.diff.as_ref().map_or(0, String::len);
        self.report.tasks.push(task);
    }

    fn fail(&mut self, by_its_own_fault: bool) {
        if self.report.status == Status::Ok {
            self.report.status = Status::Failed;
            let unfinished =
                || fit::remark("the rest of the playbook", "Ansible stopped before this server was through");
            self.failure = self.failure.take().filter(|_| by_its_own_fault).or_else(|| Some(unfinished()));
        }
    }
}

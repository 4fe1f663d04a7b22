//! What a playbook did or would do, server by server. Whatever a server said stands behind a bar or a
//! sign, so that it cannot pass for a task or for another server.

use console::Style;
use mnemose_domain::playbook::{Ending, Report, ServerReport, Status, Task, TaskResult};
use serde::Deserialize;
use serde_json::Value;

use super::preview::text;
use crate::gate::Forecast;
use crate::output::{count, sheet::Sheet};

/// How much of the log follows a run that went wrong.
const LOG_LINES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Forecast,
    Check,
    Run,
}

/// The totals come last, so that a long diff does not push them off the screen.
pub fn add_forecast(sheet: &mut Sheet, Forecast { changed, unpredicted, complete, document }: &Forecast) {
    if let Some(report) = report_of(document) {
        sheet.row(
            "Preview",
            format_args!(
                "{} in check mode: ~ would change, ? cannot be predicted",
                text(&document["playbook"])
            ),
        );
        add_servers(sheet, &report, Mode::Forecast);
    }
    sheet.row("In all", format_args!("{} would change something", count(*changed, "task")));
    let caution = Style::new().yellow().bold();
    if *unpredicted > 0 {
        sheet.styled(
            "",
            format_args!("{} will run that check mode cannot predict", count(*unpredicted, "task")),
            &caution,
        );
    }
    if !complete {
        sheet.styled("", "check mode stopped early, so the run may do more than is shown", &caution);
    }
}

/// Tells whether the document is a playbook's. `is_shown` says that its tasks are on the screen already.
pub fn add_evidence(sheet: &mut Sheet, document: &Value, is_shown: bool) -> bool {
    let Some(report) = report_of(document) else { return false };
    let (mode, how) =
        if document["checkMode"] == true { (Mode::Check, " in check mode") } else { (Mode::Run, "") };
    let ending = match &report.ending {
        Ending::NotStarted { cause } => format!("did not start: {cause}"),
        Ending::Exited { code, error: None } => format!("exit status {code}"),
        Ending::Exited { code, error: Some(error) } => format!("exit status {code}: {error}"),
        Ending::CutShort { cause } => format!("cut short: {cause}"),
    };
    sheet.row(
        "",
        format_args!(
            "{}{how}, by the executor {}; {ending}",
            text(&document["playbook"]),
            document["executor"]
        ),
    );
    if !is_shown {
        add_servers(sheet, &report, mode);
        add_data(sheet, &report);
    }
    if !is_shown && !matches!(report.ending, Ending::Exited { code: 0, .. }) {
        let lines: Vec<_> = report.log.lines().filter(|line| !line.is_empty()).collect();
        sheet.rows(
            "End of log",
            lines[lines.len().saturating_sub(LOG_LINES)..].iter().map(|line| format!("│ {line}")),
        );
    }
    true
}

/// What a read gave.
pub fn add_answer(sheet: &mut Sheet, document: &Value) {
    match report_of(document) {
        Some(report) if report.servers.values().all(|server| server.data.is_empty()) => {
            sheet.row("Answer", "None: the playbook gave nothing with set_stats.");
        }
        report => report.iter().for_each(|report| add_data(sheet, report)),
    }
}

fn report_of(document: &Value) -> Option<Report> {
    Report::deserialize(&document["report"]).ok()
}

fn add_servers(sheet: &mut Sheet, report: &Report, mode: Mode) {
    let mut folded = Vec::<(Vec<&str>, &ServerReport)>::new();
    for (name, server) in &report.servers {
        let is_alike = |other: &ServerReport| {
            (other.status, &other.tasks, other.omitted) == (server.status, &server.tasks, server.omitted)
        };
        match folded.iter_mut().find(|(_, other)| is_alike(other)) {
            Some((names, _)) => names.push(name),
            None => folded.push((vec![name], server)),
        }
    }
    for (names, server) in folded {
        sheet.styled("On", names.join(", "), &Style::new().bold());
        server.tasks.iter().for_each(|task| add_task(sheet, task));
        if server.omitted > 0 {
            let omitted = count(server.omitted as usize, "more task");
            sheet.styled(
                "",
                format_args!("{omitted} cannot be shown, for their size"),
                &Style::new().yellow(),
            );
        }
        let (verdict, look) = match server.status {
            Status::Ok if !server.tasks.is_empty() || server.omitted > 0 => continue,
            Status::Ok if mode == Mode::Run => ("nothing changed", Style::new()),
            Status::Ok => ("nothing would change", Style::new()),
            Status::Failed if mode == Mode::Forecast => {
                ("check mode stopped here, so what the run does next is unknown", Style::new().yellow())
            }
            Status::Failed => ("it failed here", Style::new().red()),
            Status::Unreachable => ("it was unreachable", Style::new().red()),
        };
        sheet.styled("", verdict, &look);
    }
}

fn add_task(sheet: &mut Sheet, Task { name, module, result, diff, message }: &Task) {
    let (sign, look) = match result {
        TaskResult::Changed => ('~', Style::new()),
        TaskResult::Unpredicted => ('?', Style::new().yellow()),
        TaskResult::Failed => ('!', Style::new().red()),
    };
    sheet.styled("", format_args!("{sign} {name} ({module})"), &look);
    // A carriage return at the end of a line may be all that changes.
    for line in diff.iter().flat_map(|diff| diff.split_terminator('\n')) {
        let look = match line.chars().next() {
            Some('-') => Style::new().red(),
            Some('+') => Style::new().cyan(),
            _ => Style::new(),
        };
        sheet.styled("", format_args!("  │ {line}"), &look);
    }
    sheet.rows("", message.iter().flat_map(|message| message.lines()).map(|line| format!("  │ {line}")));
}

fn add_data(sheet: &mut Sheet, report: &Report) {
    for (name, server) in report.servers.iter().filter(|(_, server)| !server.data.is_empty()) {
        sheet.styled("Answer from", name, &Style::new().bold());
        server.data.iter().for_each(|(key, value)| add_value(sheet, key, value));
    }
}

fn add_value(sheet: &mut Sheet, key: &str, value: &Value) {
    let lines: Vec<_> = match value {
        Value::Object(fields) if !fields.is_empty() => {
            return fields
                .iter()
                .for_each(|(inner, field)| add_value(sheet, &format!("{key}.{inner}"), field));
        }
        Value::Array(items) if !items.is_empty() => items.iter().map(plain).collect(),
        Value::String(text) if text.contains('\n') => vec![text.clone()],
        _ => return sheet.row("", format_args!("{key}: {}", plain(value))),
    };
    sheet.row("", format_args!("{key}:"));
    sheet.rows("", lines.iter().flat_map(|text| text.lines()).map(|line| format!("  │ {line}")));
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

//! What the runner observed.

use serde_json::Value;

use super::playbook;
use super::preview::{request_line, text};
use crate::output::sheet::Sheet;

/// How much of a body a list of exchanges shows. `--json` has all of it.
const EXCERPT: usize = 300;

/// Every document has these, and they say nothing of what was seen.
const LABELS: [&str; 5] = ["commandId", "exchanges", "format", "observedAt", "phase"];

/// `forecast` is the document that is on the screen already, as a command's preview.
pub fn render(observation: &Value, forecast: Option<&Value>, width: Option<usize>) -> String {
    let (document, mut sheet) = (&observation["document"], Sheet::new(width));
    let late = if observation["late"] == true { ", too late to decide anything" } else { "" };
    let (phase, digest) = (text(&observation["phase"]).to_lowercase(), text(&observation["digest"]));
    sheet.row("Evidence", format_args!("{phase}{late}: {digest}"));
    if playbook::add_evidence(&mut sheet, document, forecast == Some(document)) {
        return sheet.to_string();
    }
    for exchange in document["exchanges"].as_array().into_iter().flatten() {
        sheet.row("", format_args!("{}: {}", text(&exchange["for"]), request_line(&exchange["request"])));
        let answer = match exchange.get("reply") {
            Some(reply) => format!("{} {}", reply["status"], excerpt(&body(reply))),
            None => format!("no reply: {}", text(&exchange["error"])),
        };
        sheet.row("", format_args!("  {answer}"));
    }
    let others =
        document.as_object().into_iter().flatten().filter(|(name, _)| !LABELS.contains(&name.as_str()));
    sheet.rows("", others.map(|(name, value)| format!("{name}: {}", excerpt(&value.to_string()))));
    sheet.to_string()
}

/// The reply to a read, which is its run's last exchange.
pub(super) fn add_answer(sheet: &mut Sheet, document: &Value) {
    let Some(reply) = document["exchanges"].as_array().and_then(|all| all.last()?.get("reply")) else {
        return playbook::add_answer(sheet, document);
    };
    let body = reply.get("json").map_or_else(|| text(&reply["text"]).to_owned(), |json| format!("{json:#}"));
    let cut = (reply["cut"] == true).then_some("(the rest was not kept)");
    sheet
        .rows("Answer", std::iter::once(reply["status"].to_string().as_str()).chain(body.lines()).chain(cut));
}

fn body(reply: &Value) -> String {
    reply.get("json").unwrap_or(&reply["text"]).to_string()
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT) {
        Some((end, _)) => format!("{}… (--json shows the rest)", &text[..end]),
        None => text.to_owned(),
    }
}

//! What a run would do.

use console::Style;
use serde_json::Value;

use super::{hosting, playbook};
use crate::gate::{Command, Preview};
use crate::output::sheet::Sheet;

/// For a playbook, with all else that an approval covers.
pub fn add(sheet: &mut Sheet, command: &Command) {
    match (&command.gate.preview, hosting::declared_text(command)) {
        (Some(preview), Some(text)) => hosting::add_record(sheet, preview, text),
        (Some(Preview { forecast: Some(forecast), .. }), _) => playbook::add_forecast(sheet, forecast),
        (Some(preview), _) => add_values(sheet, preview),
        (None, _) => {}
    }
    hosting::add_terms(sheet, command);
    if let Some(execution) = &command.execution {
        sheet.row("Servers", format_args!("{}: {}", execution.servers.len(), execution.servers.join(", ")));
        sheet.row("Playbooks", format_args!("digest {}", execution.repository_digest));
    }
}

fn add_values(sheet: &mut Sheet, Preview { before, after, request, .. }: &Preview) {
    match before {
        None if request.is_none() => sheet.row("Preview", "None: this operation has no preview."),
        None => sheet.styled(
            "Preview",
            "None: this operation cannot show what it will change. All that is known is the exact request below.",
            &Style::new().yellow(),
        ),
        Some(before) => {
            sheet.row("Preview", "- now, + afterwards, = unchanged, ? afterwards unknown");
            for (name, now) in before {
                match after.get(name) {
                    None => sheet.row("", format_args!("? {name}: {now}")),
                    Some(then) if then == now => sheet.row("", format_args!("= {name}: {now}")),
                    Some(then) => {
                        sheet.styled("", format_args!("- {name}: {now}"), &Style::new().red());
                        sheet.styled("", format_args!("+ {name}: {then}"), &Style::new().cyan());
                    }
                }
            }
        }
    }
    if let Some(request) = request {
        let headers = request["headers"].as_object().into_iter().flatten();
        let headers = headers.map(|(name, value)| format!("{name}: {}", header(value)));
        let body = request.get("json").map(Value::to_string);
        sheet.rows("Request", std::iter::once(request_line(request)).chain(headers).chain(body));
        if let Some(project) = request["credentialsOf"].as_str() {
            sheet.row("Signed in", format_args!("to {project}"));
        }
    }
}

pub fn request_line(request: &Value) -> String {
    format!("{} {}", text(&request["method"]), text(&request["url"]))
}

/// Plain text is quoted, so that it cannot pass for a secret.
fn header(value: &Value) -> String {
    match value["secret"].as_str() {
        Some(name) => format!("{}[secret {name}]", text(&value["prefix"])),
        None => value.to_string(),
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

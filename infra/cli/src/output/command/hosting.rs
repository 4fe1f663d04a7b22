//! What an action on a deployment would do, beyond its playbook's forecast.

use console::Style;
use mnemose_catalog::hosting::Action;
use serde_json::Value;

use crate::gate::{Command, Preview};
use crate::output::{record, sheet::Sheet};

/// The file that a declaration would make the intent, once it has been previewed.
pub fn declared_text(command: &Command) -> Option<&str> {
    let preview = command.gate.preview.as_ref().filter(|_| command.operation == Action::Declare.name())?;
    preview.after.get("record")?.as_str()
}

pub fn add_record(sheet: &mut Sheet, preview: &Preview, text: &str) {
    let earlier = before(preview, "record");
    sheet.row("Record", if earlier.is_some() { "- now, + afterwards, = unchanged" } else { "It is new." });
    for (line, look) in record::difference(earlier.unwrap_or_default(), text) {
        sheet.styled("", line, &look);
    }
    let is_committed = preview.after.get("committedToRepository") == Some(&Value::Bool(true));
    sheet.row(
        "Repository",
        if is_committed {
            "An executor will commit it to a branch, with no further approval."
        } else {
            "It will not be committed."
        },
    );
    sheet.row("Servers", "None is touched until the deployment is provisioned.");
}

/// The commit that an approval binds, and a destructive action's two answers.
pub fn add_terms(sheet: &mut Sheet, command: &Command) {
    let Some(action) = Action::named(&command.operation) else { return };
    if let Some(preview) = &command.gate.preview
        && let Some(commit) = preview.after.get("commit").and_then(Value::as_str)
    {
        sheet.styled("Commit", commit, &Style::new().bold());
        sheet.row("In place of", before(preview, "commit").unwrap_or("no release"));
    }
    let text = |name| command.input.get(name).and_then(Value::as_str);
    if action == Action::Restore {
        sheet.optional(
            "Restores",
            text("from").map(|id| format!("the backup {id}, over the data that is there")),
        );
    }
    let alarm = Style::new().red().bold();
    match (action, command.input.get("backup").and_then(Value::as_bool)) {
        (_, None) => {}
        (Action::Teardown, Some(true)) => {
            sheet.row("Backup", "yes: it rests on a verified one from after the suspension")
        }
        (_, Some(true)) => sheet.row("Backup", "yes: it first takes one, and stops unless that is verified"),
        (Action::Suspend, Some(false)) => sheet.styled("Backup", "NO: none is taken", &alarm),
        (_, Some(false)) => sheet.styled("Backup", "NO: what is in no backup is lost for good", &alarm),
    }
    sheet.optional("Confirmed as", text("confirm"));
}

fn before<'a>(preview: &'a Preview, name: &str) -> Option<&'a str> {
    preview.before.as_ref()?.get(name)?.as_str()
}

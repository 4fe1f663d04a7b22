//! `mnemose deployment`. Whatever changes one is an ordinary command, requested as `run` would.

mod answers;
mod form;
mod views;

use std::process::ExitCode;

use miette::Result;
use mnemose_catalog::hosting::Action;
use serde_json::{Value, json};

use self::{answers::Answers, views::View};
use super::run::{Course, Filing};
use crate::api::{Api, ClientArguments};
use crate::output::{inert, note, print};

const COMPOSE: &str = "query($template: String!, $form: JSON!) { composeDeployment(template: $template, form: $form) { record text } }";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: ClientArguments,
}

#[derive(clap::Args)]
struct Subject {
    /// The deployment's id
    id: String,
    #[command(flatten)]
    filing: Filing,
    #[command(flatten)]
    course: Course,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    View(View),
    /// Make a record from a template, and request that it become the intent; this touches no server
    New {
        #[command(flatten)]
        subject: Subject,
        /// The name of a DeploymentTemplate
        #[arg(long, value_name = "NAME")]
        template: String,
        /// A value in place of the template's, such as web.domain=shop.example.com,
        /// components.web.servers=web1,web2 or database=false; may be repeated
        #[arg(long = "set", value_name = "PATH=VALUE")]
        values: Vec<String>,
        /// Do not commit the record to the project's repository
        #[arg(long)]
        no_publish: bool,
    },
    /// Commit its record to a branch of the project's repository
    Publish(Subject),
    /// Bring its servers to its record, with a first release if it has none
    Provision {
        #[command(flatten)]
        subject: Subject,
        /// The branch, tag or commit of the first release [default: the record's]
        #[arg(long = "ref", value_name = "REF")]
        git_ref: Option<String>,
    },
    /// Release a ref, and put the previous release back if that fails
    Release {
        #[command(flatten)]
        subject: Subject,
        /// A branch, a tag or a whole commit id [default: the record's]
        #[arg(long = "ref", value_name = "REF")]
        git_ref: Option<String>,
    },
    /// Return to a release that is kept; this undoes no migration
    Rollback {
        #[command(flatten)]
        subject: Subject,
        /// The release's commit, or the start of it
        #[arg(long, value_name = "COMMIT")]
        to: String,
    },
    /// Take a backup, and verify it by restoring it into a scratch database
    Backup(Subject),
    /// Show that a backup can still be restored
    Drill {
        #[command(flatten)]
        subject: Subject,
        /// The backup's id [default: the latest]
        #[arg(long, value_name = "BACKUP")]
        from: Option<String>,
    },
    /// Stop the application, and serve a notice in its place
    Suspend {
        #[command(flatten)]
        subject: Subject,
        #[command(flatten)]
        answers: Answers,
    },
    /// Start a suspended deployment again
    Reactivate(Subject),
    /// Replace its data with a verified backup's
    Restore {
        #[command(flatten)]
        subject: Subject,
        /// The backup's id
        #[arg(long, value_name = "BACKUP")]
        from: String,
        #[command(flatten)]
        answers: Answers,
    },
    /// Delete a suspended deployment and its data from its servers
    Teardown {
        #[command(flatten)]
        subject: Subject,
        #[command(flatten)]
        answers: Answers,
    },
}

pub async fn run(Arguments { command, client }: Arguments) -> Result<ExitCode> {
    let mut api = client.connect()?;
    let (action, subject, mut input, answers) = match command {
        Command::View(view) => {
            return views::show(view, &mut api, client.json).await.map(|()| ExitCode::SUCCESS);
        }
        Command::New { subject, template, values, no_publish } => {
            let record = compose(&mut api, &template, form::of(&subject.id, &values)?, client.json).await?;
            (Action::Declare, subject, json!({ "record": record, "publish": !no_publish }), None)
        }
        Command::Publish(subject) => (Action::Publish, subject, json!({}), None),
        Command::Provision { subject, git_ref } => (Action::Provision, subject, given("ref", git_ref), None),
        Command::Release { subject, git_ref } => (Action::Release, subject, given("ref", git_ref), None),
        Command::Rollback { subject, to } => (Action::Rollback, subject, json!({ "to": to }), None),
        Command::Backup(subject) => (Action::Backup, subject, json!({}), None),
        Command::Drill { subject, from } => (Action::Drill, subject, given("from", from), None),
        Command::Suspend { subject, answers } => (Action::Suspend, subject, json!({}), Some(answers)),
        Command::Reactivate(subject) => (Action::Reactivate, subject, json!({}), None),
        Command::Restore { subject, from, answers } => {
            (Action::Restore, subject, json!({ "from": from }), Some(answers))
        }
        Command::Teardown { subject, answers } => (Action::Teardown, subject, json!({}), Some(answers)),
    };
    let Subject { id, filing, course } = subject;
    if let Some(answers) = answers {
        let (backs_up, confirmation) = answers.complete(action, &id).await?;
        input["backup"] = backs_up.into();
        input["confirm"] = confirmation.into();
    }
    let request =
        json!({ "operation": action.name(), "target": id, "input": input, "dryRun": course.dry_run });
    let mut command = filing.send(&mut api, request).await?.follow(&api, course.until()).await?;
    if action == Action::Declare && !client.json {
        // The record has just been shown.
        command.gate.preview = None;
    }
    command.conclude(&mut api, client.json).await
}

fn given(name: &str, value: Option<String>) -> Value {
    Value::Object(value.into_iter().map(|value| (name.into(), value.into())).collect())
}

/// Shows the file that approval will write, and gives its record.
async fn compose(api: &mut Api, template: &str, form: Value, as_json: bool) -> Result<Value> {
    let mut composed = api.call(COMPOSE, json!({ "template": template, "form": form })).await?;
    let text = inert(composed["text"].as_str().unwrap_or_default());
    if as_json {
        note(text)
    } else {
        print(text)
    }
    Ok(composed["record"].take())
}

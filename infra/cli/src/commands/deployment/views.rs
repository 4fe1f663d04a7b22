//! What only reads deployments.

use jiff::Timestamp;
use miette::Result;
use serde_json::{Value, json};

use crate::api::Api;
use crate::hosting::{self, LogLine, parse};
use crate::output::{deployments, note, print, print_json, sheet::stdout_width, table};

const BACKUP_COLUMNS: &str = "id state takenAt verifiedAt tables rows bytes cause";
const DISAGREEMENT: &str = "module sightings { version deployment server reportedAt isStale }";
const LOGS: &str = "query($id: String!, $search: String!) {
    deploymentLogs(deployment: $id, search: $search) { at server component text }
}";

#[derive(clap::Subcommand)]
pub enum View {
    /// List what is meant to run, beside what the servers report
    List,
    /// Show one's record, releases, reports and log links
    Show { id: String },
    /// List one's backups, newest first
    Backups { id: String },
    /// Print the log lines that its servers last reported, oldest first
    Logs {
        id: String,
        /// Only the lines that hold this, in any case
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
    },
    /// List the modules whose versions differ between instances, or are unknown
    Differences,
}

pub async fn show(view: View, api: &mut Api, as_json: bool) -> Result<()> {
    let answer = read(&view, api).await?;
    let now = Timestamp::now();
    match view {
        _ if as_json => print_json(&answer),
        View::List => print(deployments::board(&parse::<Vec<_>>(&answer)?, now)),
        View::Show { .. } => print(deployments::details(&parse(&answer)?, now, stdout_width())),
        View::Backups { .. } => table::show(&answer, BACKUP_COLUMNS, false),
        View::Logs { .. } if answer == json!([]) => note("Its servers' last reports hold no such line."),
        View::Logs { .. } => {
            parse::<Vec<LogLine>>(&answer)?.iter().rev().map(deployments::log_line).for_each(print)
        }
        View::Differences => print(deployments::disagreements(&parse::<Vec<_>>(&answer)?, now)),
    }
    Ok(())
}

async fn read(view: &View, api: &mut Api) -> Result<Value> {
    if let View::Backups { id } | View::Logs { id, .. } = view {
        // A misspelt id must not look like a deployment that has none.
        hosting::find(api, id).await?;
    }
    match view {
        View::List => hosting::list(api).await,
        View::Show { id } => hosting::find(api, id).await,
        View::Backups { id } => {
            let fields = format!("{BACKUP_COLUMNS} copy sha256");
            let mut backups = api.list_by("backups", ("deployment", "String!", json!(id)), &fields).await?;
            // GraphQL has them as floats, since its integers are short.
            for backup in &mut backups {
                for count in ["rows", "bytes"] {
                    backup[count] = backup[count].as_f64().map(|number| number as u64).into();
                }
            }
            Ok(backups.into())
        }
        View::Logs { id, search } => {
            api.call(LOGS, json!({ "id": id, "search": search.as_deref().unwrap_or_default() })).await
        }
        View::Differences => Ok(api.list("disagreements", DISAGREEMENT).await?.into()),
    }
}

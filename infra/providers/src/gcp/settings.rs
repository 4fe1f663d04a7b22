//! The extension's settings, and the project that they must keep to.

use mnemose_domain::cloud::is_label;

use crate::{Config, Context, Failure, Result, Setting};

const PROJECT: Setting = Setting::Text("gcpProject");
const LOCATION: Setting = Setting::Text("gcpLocation");
pub const ALL: &[Setting] = &[Setting::Switch("enableGcpExtension"), PROJECT, LOCATION];

const PROJECT_NOTE: &str = "project";

pub fn project(config: &Config) -> Result<&str> {
    let remedy =
        "set gcpProject to a project's ID, such as `example-project`; `gcloud projects list` shows them";
    let id = config.text(&PROJECT).ok_or_else(|| Failure::new("the GCP extension has no project", remedy))?;
    let has_valid_ends = id.starts_with(|first: char| first.is_ascii_lowercase()) && !id.ends_with('-');
    if is_label(id) && (6..=30).contains(&id.len()) && has_valid_ends {
        return Ok(id);
    }
    Err(Failure::new(format!("gcpProject is {id:?}, which is not a project's ID"), remedy))
}

/// In upper case, as Cloud Storage reports it.
pub fn location(config: &Config) -> Result<String> {
    let location = config.text(&LOCATION).unwrap_or("US");
    if is_label(&location.to_ascii_lowercase()) {
        return Ok(location.to_ascii_uppercase());
    }
    Err(Failure::new(
        format!("gcpLocation is {location:?}, which is not a location"),
        "set gcpLocation to a location of Cloud Storage, such as `EU` or `europe-west1`",
    ))
}

/// Whether anything can have been made: the project is noted before the first change.
pub fn names_a_project(context: &Context<'_>) -> bool {
    context.config.text(&PROJECT).is_some() || is_noted(context)
}

pub fn is_noted(context: &Context<'_>) -> bool {
    context.notes.get(PROJECT_NOTE).is_some()
}

/// Once noted, the project need not be set any more, and cannot be another.
pub fn project_in_use(context: &Context<'_>) -> Result<String> {
    match (context.notes.get(PROJECT_NOTE), context.config.text(&PROJECT)) {
        (Some(noted), Some(set)) if noted != set => Err(Failure::new(
            format!("this environment's GCP resources are in the project {noted}, but gcpProject is {set:?}"),
            format!(
                "set gcpProject={noted}; to move, first run `mnemose install` with the extension switched off"
            ),
        )),
        (Some(noted), _) => Ok(noted),
        (None, _) => project(context.config).map(Into::into),
    }
}

pub async fn note_project(context: &Context<'_>, project: &str) -> Result<()> {
    context.note(PROJECT_NOTE, Some(project)).await
}

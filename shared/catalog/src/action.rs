//! What the runner does for a command, and what its approver is shown of that.

use mnemose_domain::gate::Preview;
use serde_json::{Map, Value, json};

use crate::{
    Values,
    hosting::Declaration,
    http::{Call, Http, Role, cloud::Project},
    resource::Origin,
};

#[derive(Debug, Clone)]
pub enum Action {
    Ping,
    SetFlag { key: String, enabled: bool },
    Declare(Box<Declaration>),
    Http { http: Box<Http>, origin: Origin, values: Values, project: Option<Project> },
}

impl Action {
    /// What the approver sees, given the values that the operation's own preview has shown.
    pub fn preview(&self, before: Option<Map<String, Value>>) -> Result<Preview, String> {
        let (after, request) = match self {
            Self::Ping => (Map::new(), None),
            Self::SetFlag { enabled, .. } => (Map::from_iter([("enabled".into(), (*enabled).into())]), None),
            Self::Declare(declaration) => {
                let after = [
                    ("record", json!(declaration.text)),
                    ("committedToRepository", json!(declaration.is_published)),
                ];
                (after.into_iter().map(|(name, value)| (name.into(), value)).collect(), None)
            }
            Self::Http { http, origin, values, .. } => {
                let values = values.clone().with("preview", before.clone());
                rehearse(http, origin, &values)?;
                (expected_after(http, &values), Some(json!(http.run.render(origin, &values)?)))
            }
        };
        Ok(Preview { before, after, request, forecast: None })
    }
}

/// Where the verify step looks at just what the preview shows, its expectation is the value to come.
fn expected_after(http: &Http, values: &Values) -> Map<String, Value> {
    let Some((preview, verify)) = http.preview.as_ref().zip(http.verify.as_ref()) else { return Map::new() };
    let is_same =
        (&preview.path, &preview.query, &preview.json) == (&verify.path, &verify.query, &verify.json);
    let expected =
        |pointer| values.json(verify.expect.as_ref().filter(|_| is_same)?.json.get(pointer)?).ok()?;
    preview.show.iter().filter_map(|(name, pointer)| Some((name.clone(), expected(pointer)?))).collect()
}

/// Renders every call now, so that no value can get through the run and then stop its rollback, or
/// leave its verification with nothing to check.
pub(crate) fn rehearse(http: &Http, origin: &Origin, values: &Values) -> Result<(), String> {
    let values = values.clone().with("run", stand_ins(&http.run));
    for (role, call) in http.calls() {
        call.render(origin, &values)?;
        let checks_something = call.expect.clone().unwrap_or_default().checks_something(&values)?;
        if role == Role::Verify && !checks_something {
            return Err("it leaves out all that the verify step would check".into());
        }
    }
    Ok(())
}

/// For values that are not known yet.
pub(crate) fn stand_ins(call: &Call) -> Map<String, Value> {
    call.show.keys().map(|name| (name.clone(), json!("x"))).collect()
}

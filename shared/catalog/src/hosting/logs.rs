//! Links to a deployment's logs in Grafana.

use serde_json::json;
use url::form_urlencoded;

use super::Deployment;

pub struct LogLink {
    pub title: &'static str,
    pub url: String,
}

impl Deployment {
    /// The error is a sentence that names the field to set.
    pub fn log_links(&self) -> Result<Vec<LogLink>, String> {
        let units = format!("{{unit=~\"app-{}[.].+\"}}", self.name);
        let Some(grafana) = &self.grafana else {
            return Err(format!(
                "Set `grafana.url` in its record for links to its logs. Their selector is {units}."
            ));
        };
        let selector = grafana.selector.clone().unwrap_or(units);
        let link = |title, filter: &str, since: &str| {
            let source = json!({ "type": "loki", "uid": grafana.datasource });
            let query = json!({ "refId": "A", "expr": format!("{selector}{filter}"), "datasource": source });
            let pane = json!({ "datasource": grafana.datasource, "queries": [query], "range": { "from": since, "to": "now" } });
            let panes: String =
                form_urlencoded::byte_serialize(json!({ "log": pane }).to_string().as_bytes()).collect();
            LogLink {
                title,
                url: format!("{}/explore?schemaVersion=1&panes={panes}", grafana.url.trim_end_matches('/')),
            }
        };
        Ok(vec![
            link("The last hour", "", "now-1h"),
            link("Errors", " |~ \"(?i)error|exception|fatal\"", "now-24h"),
            link("The last 24 hours", "", "now-24h"),
        ])
    }
}

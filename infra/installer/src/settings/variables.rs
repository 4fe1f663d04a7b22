use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use super::dotenv;
use crate::Problem;

const PREFIXES: [&str; 4] = ["CLOUDFLARE_", "MNEMOSE_", "PULUMI_", "AWS_"];

/// The variables that configure Mnemose. An empty one counts as unset.
#[derive(Default)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// Reads the process's variables, and the `.env` file in `folder` for those that it lacks.
    pub fn load(folder: &Path) -> Result<Self, Vec<Problem>> {
        let path = folder.join(".env");
        let text = match std::fs::read_to_string(&path) {
            Ok(text) => text,
            // A Python virtual environment is often a folder of this name.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) => {
                String::new()
            }
            Err(error) => {
                let cause = format!("cannot read {}: {error}", path.display());
                return Err(vec![Problem::new(cause, "save it as UTF-8 text that you may read")]);
            }
        };
        let mut values = dotenv::parse(&text, is_ours).map_err(|faults| {
            let problem = |fault: dotenv::Fault| {
                let cause = format!("{}, line {}: {}", path.display(), fault.line, fault.cause);
                Problem::new(cause, "set it once, as NAME='value'")
            };
            faults.into_iter().map(problem).collect::<Vec<_>>()
        })?;
        let process = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        values.extend(process.filter(|(name, value)| is_ours(name) && !value.is_empty()));
        Ok(Self(values))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}

impl From<BTreeMap<String, String>> for Variables {
    fn from(values: BTreeMap<String, String>) -> Self {
        Self(values)
    }
}

fn is_ours(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

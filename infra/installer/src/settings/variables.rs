use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use super::dotenv;
use crate::Problem;

const PREFIXES: [&str; 4] = ["CLOUDFLARE_", "MNEMOSE_", "PULUMI_", "AWS_"];

/// The variables that configure Mnemose. An empty one counts as unset.
#[derive(Default)]
pub struct Variables {
    process: BTreeMap<String, String>,
    file: BTreeMap<String, String>,
    /// What could not be read of the file. Nothing may run unless this is empty.
    pub faults: Vec<Problem>,
}

impl Variables {
    /// Reads the process's variables, and the `.env` file in `folder` for those that it lacks.
    pub fn load(folder: &Path) -> Self {
        let process = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let process = process.filter(|(name, value)| is_ours(name) && !value.is_empty()).collect();
        let path = folder.join(".env");
        let text = match std::fs::read_to_string(&path) {
            Ok(text) => text,
            // A Python virtual environment is often a folder of this name.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) => {
                String::new()
            }
            Err(error) => {
                let fault = Problem::new(
                    format!("cannot read {}: {error}", path.display()),
                    "save it as UTF-8 text that you may read",
                );
                return Self { process, file: BTreeMap::new(), faults: vec![fault] };
            }
        };
        let (file, faults) = dotenv::parse(&text, is_ours);
        let problem = |dotenv::Fault { line, cause }| {
            Problem::new(format!("{}, line {line}: {cause}", path.display()), "set it once, as NAME='value'")
        };
        Self { process, file, faults: faults.into_iter().map(problem).collect() }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.process.get(name).or(self.file.get(name)).map(String::as_str)
    }

    /// Whether only the `.env` file sets it.
    pub fn is_from_file(&self, name: &str) -> bool {
        !self.process.contains_key(name) && self.file.contains_key(name)
    }

    /// The address to which the variable `token` will be sent. Whoever can edit the project's files
    /// must not be able to redirect a token that was kept out of them.
    pub fn address_for(&self, name: &str, token: &str) -> Result<Option<&str>, Problem> {
        if self.process.contains_key(token) && self.is_from_file(name) {
            let cause = format!("{name} comes from .env, and would decide where the shell's {token} is sent");
            return Err(Problem::new(cause, format!("set {name} in the shell too, or remove it from .env")));
        }
        Ok(self.get(name))
    }
}

impl From<BTreeMap<String, String>> for Variables {
    fn from(process: BTreeMap<String, String>) -> Self {
        Self { process, ..Self::default() }
    }
}

fn is_ours(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_cannot_redirect_a_token_from_the_shell() {
        let set = |names: &[&str]| names.iter().map(|&name| (name.to_owned(), "value".to_owned())).collect();
        let is_accepted = |process: &[&str], file: &[&str]| {
            Variables { process: set(process), file: set(file), faults: vec![] }
                .address_for("URL", "TOKEN")
                .is_ok()
        };
        assert!(!is_accepted(&["TOKEN"], &["URL", "TOKEN"]));
        assert!(is_accepted(&["TOKEN", "URL"], &["URL"]));
        assert!(is_accepted(&[], &["URL", "TOKEN"]));
    }
}

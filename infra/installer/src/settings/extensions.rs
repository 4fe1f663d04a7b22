//! The extensions' settings, from an environment's config file and from `-c`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mnemose_project::settings::{self, Written};
use mnemose_project::spelling::closest;
use mnemose_providers::Setting;

use super::Environment;
use crate::Problem;

const PREFIX: &str = "mnemose:";

#[derive(Debug, Clone, Default)]
pub struct Sources {
    pub file: ConfigFile,
    /// Each is `NAME=VALUE`, and wins over the file.
    pub assignments: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub enum ConfigFile {
    #[default]
    None,
    /// The one that bears the environment's name, if this folder has it.
    In(PathBuf),
    Named(PathBuf),
}

impl Sources {
    /// By name. An empty value puts a setting back to its default.
    pub fn read(
        &self,
        environment: &Environment,
        known: &[Setting],
    ) -> Result<BTreeMap<String, String>, Vec<Problem>> {
        let mut problems = Vec::new();
        let filed = self.file.read(environment).unwrap_or_else(|found| {
            problems.extend(found);
            Vec::new()
        });
        let mut assigned = Vec::new();
        for assignment in &self.assignments {
            match assignment.split_once('=') {
                Some((name, value)) => assigned.push(settings::Setting {
                    name: name.into(),
                    value: Written::One(value.into()),
                    place: "-c".into(),
                }),
                None => problems.push(Problem::new(
                    "-c needs a name and a value",
                    "write it like `-c enableAwsExtension=true`",
                )),
            }
        }
        let mut all = resolve(filed, known, &mut problems);
        all.extend(resolve(assigned, known, &mut problems));
        if problems.is_empty() { Ok(all) } else { Err(problems) }
    }
}

impl ConfigFile {
    fn read(&self, environment: &Environment) -> Result<Vec<settings::Setting>, Vec<Problem>> {
        let paths = match self {
            Self::None => Vec::new(),
            Self::Named(path) => vec![path.clone()],
            Self::In(folder) => {
                let paths =
                    ["yaml", "yml"].map(|ending| folder.join(format!("mnemose.{environment}.{ending}")));
                paths.into_iter().filter(|path| path.symlink_metadata().is_ok()).collect()
            }
        };
        match paths.as_slice() {
            [] => Ok(Vec::new()),
            [path] => settings::read(path).map_err(|found| {
                let remedy = "mend the config file; docs/extensions.md has an example";
                found.iter().map(|problem| Problem::new(problem, remedy)).collect()
            }),
            [one, other, ..] => {
                let cause = format!("there are two config files, {} and {}", one.display(), other.display());
                Err(vec![Problem::new(cause, "keep one of them")])
            }
        }
    }
}

fn resolve(
    given: Vec<settings::Setting>,
    known: &[Setting],
    problems: &mut Vec<Problem>,
) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    for settings::Setting { name, value, place } in given {
        let name = name.trim();
        let name = name.strip_prefix(PREFIX).unwrap_or(name);
        let outcome = find(name, known).and_then(|setting| text_of(setting, value)).and_then(|text| {
            match values.insert(name.to_owned(), text) {
                None => Ok(()),
                Some(_) => Err(Problem::new(
                    format!("{name} is set twice"),
                    "set it once; the items of a list are joined by commas",
                )),
            }
        });
        problems.extend(
            outcome.err().map(|Problem { cause, remedy }| Problem::new(format!("{place}: {cause}"), remedy)),
        );
    }
    values
}

fn find<'a>(name: &str, known: &'a [Setting]) -> Result<&'a Setting, Problem> {
    known.iter().find(|setting| setting.name() == name).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(Setting::name).collect();
        // As `enableAws` is to `enableAwsExtension`.
        let overlaps = |known: &&str| {
            let (known, name) = (known.to_lowercase(), name.to_lowercase());
            name.len() > 3 && (known.starts_with(&name) || name.contains(&known))
        };
        let remedy =
            match closest(name, names.iter().copied()).or_else(|| names.iter().copied().find(overlaps)) {
                Some(nearest) => format!("did you mean {nearest}?"),
                None => format!("the settings are {}", names.join(", ")),
            };
        Problem::new(format!("there is no setting {name:?}"), remedy)
    })
}

/// No value is repeated, since a secret may have been pasted in its place.
fn text_of(setting: &Setting, written: Written) -> Result<String, Problem> {
    let name = setting.name();
    let joined = |items: Vec<&str>| {
        items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect::<Vec<_>>().join(",")
    };
    match (setting, written) {
        (Setting::Switch(_), Written::One(text)) => match text.trim().to_lowercase() {
            text if text == "true" || text == "false" => Ok(text),
            _ => Err(Problem::new(format!("{name} is neither true nor false"), "write `true` or `false`")),
        },
        (Setting::Text(_), Written::One(text)) => Ok(text.trim().to_owned()),
        (Setting::List(_), Written::One(text)) => Ok(joined(text.split(',').collect())),
        (Setting::List(_), Written::List(items)) if items.iter().any(|item| item.contains(',')) => {
            Err(Problem::new(format!("an item of {name} holds a comma"), "give each item a line of its own"))
        }
        (Setting::List(_), Written::List(items)) => Ok(joined(items.iter().map(String::as_str).collect())),
        (_, Written::List(_)) => Err(Problem::new(format!("{name} is a list"), "give it one value")),
    }
}

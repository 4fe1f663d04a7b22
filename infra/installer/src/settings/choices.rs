//! How an environment is set up. A choice that a run does not mention stays as it was, so that a
//! forgotten flag or variable never takes a domain away or opens the console.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use mnemose_cloudflare::d1::LOCATION_HINTS;
use mnemose_domain::text::Email;
use serde::{Deserialize, Serialize};

use crate::Problem;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    pub profile: Profile,
    pub location: Option<String>,
    pub zone_id: Option<String>,
    pub api_host: Option<String>,
    pub console_host: Option<String>,
    /// The email addresses that Access admits, and that are seeded as admins.
    pub admins: BTreeSet<String>,
    /// Further addresses that Access admits, or `@domain` for all of a domain's.
    pub admitted: BTreeSet<String>,
    /// Only `mnemose dev` chooses this, since whoever can read its data folder is root.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refuses_executors: bool,
    /// The extensions' settings, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extensions: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    #[default]
    Solo,
    Prod,
}

/// What one run asks for.
#[derive(Debug, Clone, Default)]
pub struct Requested {
    pub profile: Option<Profile>,
    pub location: Option<String>,
    pub zone_id: Option<String>,
    /// Leave the zone, and serve from workers.dev.
    pub no_zone: bool,
    pub api_host: Option<String>,
    pub console_host: Option<String>,
    pub admins: Vec<String>,
    pub admitted: Option<Vec<String>>,
    pub refuses_executors: Option<bool>,
    /// An empty value puts a setting back to its default.
    pub extensions: BTreeMap<String, String>,
    /// Extensions to switch off without a call to their clouds.
    pub forgotten: Vec<String>,
    /// Stands in for the remembered choices where there is no state.
    pub defaults: Choices,
}

impl Profile {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Solo => "solo",
            Self::Prod => "prod",
        }
    }
}

impl FromStr for Profile {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        let known = [Self::Solo, Self::Prod].into_iter().find(|profile| profile.as_str() == name);
        known.ok_or_else(|| Problem::new(format!("there is no profile {name:?}"), "use `solo` or `prod`"))
    }
}

impl Requested {
    /// What is wrong whatever is installed.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        if let Some(location) =
            self.location.as_deref().filter(|hint| !LOCATION_HINTS.contains(&hint.to_lowercase().as_str()))
        {
            let remedy = format!("use one of {}", LOCATION_HINTS.join(", "));
            problems.push(Problem::new(format!("there is no location {location:?}"), remedy));
        }
        for admin in self.admins.iter().filter(|admin| Email::parse(admin).is_err()) {
            let remedy = "give each admin as `--admin name@example.com`";
            problems.push(Problem::new(format!("{admin:?} is not an email address"), remedy));
        }
        let is_subject =
            |text: &str| Email::parse(text).or_else(|_| Email::parse(&format!("anyone{text}"))).is_ok();
        for text in self.admitted.iter().flatten().filter(|text| !is_subject(text.trim())) {
            let remedy = "write `--admit name@example.com` or `--admit @example.com`";
            problems.push(Problem::new(format!("{text:?} is neither an email address nor a domain"), remedy));
        }
        problems
    }
}

impl Choices {
    pub fn amended(&self, requested: &Requested) -> Self {
        let kept = if requested.no_zone {
            Self { profile: self.profile, location: self.location.clone(), ..Self::default() }
        } else {
            self.clone()
        };
        let lower = |text: &String| text.trim().to_lowercase();
        let admins: BTreeSet<_> = requested.admins.iter().map(lower).collect();
        let mut extensions = self.extensions.clone();
        extensions.extend(requested.extensions.clone());
        extensions.retain(|_, value| !value.is_empty());
        Self {
            extensions,
            profile: requested.profile.unwrap_or(kept.profile),
            location: requested.location.as_ref().map(lower).or(kept.location),
            zone_id: requested.zone_id.clone().filter(|_| !requested.no_zone).or(kept.zone_id),
            api_host: requested.api_host.as_ref().map(lower).or(kept.api_host),
            console_host: requested.console_host.as_ref().map(lower).or(kept.console_host),
            admitted: requested
                .admitted
                .as_ref()
                .map_or(kept.admitted, |all| all.iter().map(lower).collect()),
            admins: if admins.is_empty() { kept.admins } else { admins },
            refuses_executors: requested.refuses_executors.unwrap_or(self.refuses_executors),
        }
    }

    /// Access guards a hostname, so it needs a console host apart from the API's.
    pub fn uses_access(&self) -> bool {
        self.zone_id.is_some() && !self.admins.is_empty()
    }

    /// What is wrong with these choices, as successors to `earlier`.
    pub fn problems(&self, earlier: &Self) -> Vec<Problem> {
        const SET_ZONE: &str = "set CLOUDFLARE_ZONE_ID to the id of one of the account's zones";
        let mut problems = Vec::new();
        match (&self.zone_id, &earlier.zone_id) {
            (None, _) if self.profile == Profile::Prod => {
                problems.push(Problem::new("the `prod` profile needs a zone", SET_ZONE));
            }
            (None, _)
                if self.api_host.is_some() || self.console_host.is_some() || !self.admins.is_empty() =>
            {
                problems.push(Problem::new("--api-host, --console-host and --admin need a zone", SET_ZONE));
            }
            (Some(zone), Some(other)) if zone != other => problems.push(Problem::new(
                format!("this environment is served from zone {other}, not {zone}"),
                "to move it, run `mnemose install --no-zone --profile solo` first",
            )),
            _ => {}
        }
        if !self.admitted.is_empty() && !self.uses_access() {
            problems.push(Problem::new(
                "--admit needs Access",
                "set CLOUDFLARE_ZONE_ID, and name an admin with --admin",
            ));
        }
        if self.profile == Profile::Prod && self.admins.len() < 2 {
            let remedy = "name each with `--admin EMAIL`";
            problems.push(Problem::new(
                "the `prod` profile needs two admins, so that one can check the other",
                remedy,
            ));
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zoned() -> Choices {
        let admins = vec![" Ops@Example.com".into(), "ops@example.com".into()];
        Choices::default().amended(&Requested { zone_id: Some("z1".into()), admins, ..Requested::default() })
    }

    fn causes(requested: Requested) -> Vec<String> {
        [requested.problems(), zoned().amended(&requested).problems(&zoned())]
            .concat()
            .into_iter()
            .map(|problem| problem.cause)
            .collect()
    }

    #[test]
    fn a_run_that_asks_for_nothing_keeps_every_choice() {
        assert_eq!(zoned().amended(&Requested::default()), zoned());
        assert!(zoned().uses_access());
    }

    #[test]
    fn leaving_the_zone_drops_what_needs_it_even_while_the_variable_is_set() {
        let requested = Requested { no_zone: true, zone_id: Some("z1".into()), ..Requested::default() };
        assert_eq!(zoned().amended(&requested), Choices::default());
    }

    #[test]
    fn one_admin_spelled_twice_does_not_satisfy_prod() {
        let causes = causes(Requested { profile: Some(Profile::Prod), ..Requested::default() });
        assert_eq!(causes, ["the `prod` profile needs two admins, so that one can check the other"]);
    }

    #[test]
    fn every_bad_choice_is_reported_at_once() {
        let requested = Requested {
            location: Some("mars".into()),
            zone_id: Some("z2".into()),
            admins: vec!["ops".into()],
            ..Requested::default()
        };
        let expected = [
            "there is no location \"mars\"",
            "\"ops\" is not an email address",
            "this environment is served from zone z1, not z2",
        ];
        assert_eq!(causes(requested), expected);
    }
}

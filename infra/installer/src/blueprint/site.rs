use crate::Problem;
use crate::release::GATEWAY;
use crate::settings::{Choices, Environment};

/// The hostnames at which an environment answers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Site {
    pub api_host: String,
    pub console_host: String,
}

impl Site {
    pub fn on_workers_dev(environment: &Environment, subdomain: &str) -> Self {
        let host = format!("{}.{subdomain}.workers.dev", environment.name_of(GATEWAY));
        Self { api_host: host.clone(), console_host: host }
    }

    /// Derived hosts lie one level below the zone, which is all that its free certificate covers.
    pub fn in_zone(environment: &Environment, zone: &str, choices: &Choices) -> Result<Self, Vec<Problem>> {
        let (api, console) = match environment.as_str() {
            Environment::DEFAULT => (format!("api.{zone}"), zone.to_owned()),
            _ => (format!("api-{environment}.{zone}"), format!("console-{environment}.{zone}")),
        };
        let api_host = choices.api_host.clone().unwrap_or(api);
        let console_host = choices.console_host.clone().unwrap_or(console);

        let mut problems = Vec::new();
        for host in [&api_host, &console_host].into_iter().filter(|host| !is_within(host, zone)) {
            let remedy = format!("give a bare hostname, such as `ops.{zone}`");
            problems.push(Problem::new(format!("{host:?} is not a hostname in the zone {zone}"), remedy));
        }
        if api_host == console_host {
            let remedy =
                "give them different hosts: Access guards the console's, and machines call the API's";
            problems.push(Problem::new(format!("the API and the console would share {api_host}"), remedy));
        }
        if problems.is_empty() { Ok(Self { api_host, console_host }) } else { Err(problems) }
    }
}

fn is_within(host: &str, zone: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    };
    host.split('.').all(is_label) && (host == zone || host.ends_with(&format!(".{zone}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(environment: &str, choices: &Choices) -> Result<[String; 2], usize> {
        let site = Site::in_zone(&environment.parse().unwrap(), "mnemose.ai", choices);
        site.map(|site| [site.api_host, site.console_host]).map_err(|problems| problems.len())
    }

    #[test]
    fn each_environment_has_its_own_hosts() {
        let choices = Choices::default();
        assert_eq!(hosts("production", &choices).unwrap(), ["api.mnemose.ai", "mnemose.ai"]);
        assert_eq!(hosts("api", &choices).unwrap(), ["api-api.mnemose.ai", "console-api.mnemose.ai"]);
    }

    #[test]
    fn a_chosen_host_must_be_one_plain_name_in_the_zone() {
        for host in ["notmnemose.ai", "*.mnemose.ai", "https://a.mnemose.ai", "-a.mnemose.ai", "mnemose.ai"] {
            let choices = Choices { api_host: Some(host.into()), ..Choices::default() };
            assert_eq!(hosts("production", &choices), Err(1), "{host}");
        }
    }
}

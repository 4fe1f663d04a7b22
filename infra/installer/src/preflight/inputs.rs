//! Reads the tools and variables, and notes every problem with them.

use mnemose_client::http::is_loopback;
use mnemose_providers::Setting;
use secrecy::SecretString;
use url::Url;

use super::Invocation;
use crate::Problem;
use crate::release::Release;
use crate::runtime::{Runtime, distribution};
use crate::settings::{Environment, Requested, Variables};
use crate::state::{Location, Passphrase};

const CLOUDFLARE: &str = "https://api.cloudflare.com/client/v4";

pub(super) struct Inputs {
    pub environment: Environment,
    pub runtime: Runtime,
    pub release: Release,
    pub location: Location,
    pub passphrase: Passphrase,
    pub backup_passphrase: Option<Passphrase>,
    pub requested: Requested,
}

pub(super) struct Credentials {
    pub token: SecretString,
    pub account_id: String,
    pub base_url: Url,
    pub origin_resolver: Option<Url>,
}

/// Keeps the value, or notes the problem.
fn noted<T>(result: Result<T, Problem>, problems: &mut Vec<Problem>) -> Option<T> {
    result.map_err(|problem| problems.push(problem)).ok()
}

impl Inputs {
    pub fn read(invocation: &Invocation, known: &[Setting], problems: &mut Vec<Problem>) -> Option<Self> {
        let variables = &invocation.variables;
        let distribution = noted(distribution(), problems)?;
        let runtime = Runtime::find(&distribution).map_err(|found| problems.extend(found)).ok();
        let release = invocation.release.clone().unwrap_or_else(|| distribution.join("release"));
        let release = noted(Release::load(&release), problems);

        let environment = invocation.environment.as_deref().or(variables.get("MNEMOSE_ENV"));
        let environment = noted(environment.unwrap_or(Environment::DEFAULT).parse(), problems);
        let extensions = environment.as_ref().and_then(|environment| {
            invocation.settings.read(environment, known).map_err(|found| problems.extend(found)).ok()
        });
        let location = noted(Location::from_variables(variables), problems);
        let passphrase = required(
            variables,
            "PULUMI_CONFIG_PASSPHRASE",
            "a long passphrase; it encrypts the install's secrets",
        );
        let passphrase = noted(passphrase, problems).map(|text| Passphrase::new(text.into()));
        let profile = noted(variables.get("MNEMOSE_PROFILE").map(str::parse).transpose(), problems);
        let zone_id = variables.get("CLOUDFLARE_ZONE_ID").map(|id| cloudflare_id("CLOUDFLARE_ZONE_ID", id));
        let zone_id = noted(zone_id.transpose(), problems);

        let given = invocation.requested.clone();
        problems.extend(given.problems());
        Some(Self {
            requested: Requested {
                profile: given.profile.or(profile?),
                zone_id: zone_id?,
                extensions: extensions?,
                ..given
            },
            environment: environment?,
            runtime: runtime?,
            release: release?,
            location: location?,
            passphrase: passphrase?,
            backup_passphrase: variables
                .get(Passphrase::BACKUP_VARIABLE)
                .map(|text| Passphrase::new(text.into())),
        })
    }
}

impl Credentials {
    pub fn read(variables: &Variables, problems: &mut Vec<Problem>) -> Option<Self> {
        let token = required(
            variables,
            "CLOUDFLARE_API_TOKEN",
            "an API token with the permissions in docs/install.md",
        );
        let token = noted(token.and_then(api_token), problems);
        let account_id =
            required(variables, "CLOUDFLARE_ACCOUNT_ID", "the account's id, from the dashboard's address");
        let account_id =
            noted(account_id.and_then(|id| cloudflare_id("CLOUDFLARE_ACCOUNT_ID", id)), problems);
        let base_url = variables.address_for("CLOUDFLARE_API_BASE_URL", "CLOUDFLARE_API_TOKEN");
        let base_url = noted(
            base_url.and_then(|url| address("CLOUDFLARE_API_BASE_URL", url.unwrap_or(CLOUDFLARE))),
            problems,
        )?;
        let origin_resolver = noted(resolver(variables, &base_url), problems);
        // A line that could not be read may be the one that says where the token should go.
        if !variables.faults.is_empty() {
            return None;
        }
        Some(Self { token: token?, account_id: account_id?, base_url, origin_resolver: origin_resolver? })
    }
}

/// It is given the token, so it is refused beside a real account.
fn resolver(variables: &Variables, base_url: &Url) -> Result<Option<Url>, Problem> {
    const NAME: &str = "MNEMOSE_ORIGIN_RESOLVER";
    let url =
        variables.address_for(NAME, "CLOUDFLARE_API_TOKEN")?.map(|url| address(NAME, url)).transpose()?;
    if url.as_ref().is_some_and(|url| !is_loopback(url) || !is_loopback(base_url)) {
        return Err(Problem::new(format!("{NAME} is only for a local Cloudflare"), "unset it"));
    }
    Ok(url)
}

fn required<'a>(variables: &'a Variables, name: &str, what: &str) -> Result<&'a str, Problem> {
    let missing =
        || Problem::new(format!("{name} is not set"), format!("set it, in the shell or in .env, to {what}"));
    variables.get(name).ok_or_else(missing)
}

fn api_token(text: &str) -> Result<SecretString, Problem> {
    let text = text.trim();
    // Global keys made before prefixes were 37 hex digits; tokens were 40 characters.
    let is_global_key =
        text.starts_with("cfk_") || (text.len() == 37 && text.chars().all(|c| c.is_ascii_hexdigit()));
    if is_global_key {
        let remedy = "create an API token with only the permissions in docs/install.md";
        return Err(Problem::new(
            "CLOUDFLARE_API_TOKEN is a global API key, which can do anything as you",
            remedy,
        ));
    }
    if !text.chars().all(|letter| letter.is_ascii_graphic()) {
        let cause = "CLOUDFLARE_API_TOKEN holds a space or a character that no token has";
        return Err(Problem::new(cause, "copy the token again, without `Bearer`"));
    }
    Ok(text.into())
}

/// The value is not repeated, since a token pasted into the wrong variable would be.
fn cloudflare_id(name: &str, text: &str) -> Result<String, Problem> {
    let id = text.trim().to_ascii_lowercase();
    if id.len() == 32 && id.chars().all(|digit| digit.is_ascii_hexdigit()) {
        return Ok(id);
    }
    Err(Problem::new(
        format!("{name} is not a Cloudflare id"),
        "copy its 32 hex digits from the dashboard's overview",
    ))
}

fn address(name: &str, text: &str) -> Result<Url, Problem> {
    text.parse()
        .map_err(|error| Problem::new(format!("{name} is not a URL: {error}"), "correct it, or unset it"))
}

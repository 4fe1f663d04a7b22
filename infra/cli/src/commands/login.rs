//! `login`, `logout` and `whoami`.

use std::process::ExitCode;

use jiff::{SignedDuration, Timestamp};
use miette::{IntoDiagnostic, Result, miette};
use mnemose_client::ClientError;
use mnemose_installer::Error;
use serde_json::{Value, json};

use crate::api::{self, Api, ClientArguments};
use crate::login::{Login, saved_path};
use crate::output::{inert, note, print, print_json};
use crate::{files, prompt};

const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
const VIEWER: &str =
    "{ viewer { scope tokenId member { id name role } tenant { id slug name status frozen } } }";

#[derive(clap::Args)]
pub struct Arguments {
    /// The API's address [default: MNEMOSE_URL]
    url: Option<String>,
}

/// Trades the person's token for one that can only read and request, and saves that one.
pub async fn login(arguments: Arguments) -> Result<ExitCode> {
    let variables = api::variables()?;
    let url = match &arguments.url {
        Some(url) => url,
        None => variables
            .address_for("MNEMOSE_URL", "MNEMOSE_TOKEN")?
            .ok_or_else(|| miette!(help = "run `mnemose login URL`", "there is no address to log in to"))?,
    };
    let origin = api::address(url)?.origin();
    let is_for_here = variables
        .get("MNEMOSE_URL")
        .is_none_or(|other| api::address(other).is_ok_and(|other| other.origin() == origin));
    let mut api = match variables.get("MNEMOSE_TOKEN").filter(|_| is_for_here) {
        Some(token) => Api::new(url, token)?,
        None if arguments.url.is_none() && variables.is_from_file("MNEMOSE_URL") => {
            let help = "name the address yourself: `mnemose login URL`";
            return Err(miette!(
                help = help,
                "MNEMOSE_URL comes from .env, and would decide where your token is sent"
            ));
        }
        None if prompt::is_attended() => Api::prompted(url)?,
        None => Api::new(url, &std::io::read_to_string(std::io::stdin()).into_diagnostic()?)?,
    };
    let path = saved_path()?;
    files::create_private_folder(path.parent().unwrap_or(&path))?;

    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let input = json!({ "name": format!("login on {host}"), "scope": "REQUEST", "expiresAt": Timestamp::now() + LIFETIME });
    let mutation = "mutation($input: CreateTokenInput!) { createToken(input: $input) { secret token { memberName expiresAt } } }";
    let issued = api.call(mutation, json!({ "input": input })).await?;
    let earlier = Login::saved().ok().flatten();
    Login::new(&api.origin, &text(&issued["secret"]).parse().into_diagnostic()?).save(&path)?;
    if let Some(earlier) = earlier
        && let Err(error) = revoke(&earlier).await
    {
        note(inert(&format!(
            "The earlier login to {} is forgotten, but could not be revoked: {error}",
            earlier.api_url
        )));
    }
    let (name, until) = (text(&issued["token"]["memberName"]), text(&issued["token"]["expiresAt"]));
    print(inert(&format!(
        "Logged in as {name}, until {until}. This login can read and request; anything more asks for your token."
    )));
    Ok(ExitCode::SUCCESS)
}

pub async fn logout() -> Result<ExitCode> {
    let Some(login) = Login::saved()? else {
        print("There is no saved login.");
        return Ok(ExitCode::SUCCESS);
    };
    let revoked = revoke(&login).await;
    let path = saved_path()?;
    std::fs::remove_file(&path).map_err(Error::file("remove", &path))?;
    revoked.map_err(|error| {
        miette!(
            help = "revoke it with `mnemose token revoke`",
            "the login is removed from this machine, but could not be revoked: {error}"
        )
    })?;
    print("Logged out.");
    Ok(ExitCode::SUCCESS)
}

pub async fn whoami(arguments: ClientArguments) -> Result<ExitCode> {
    let mut api = arguments.connect()?;
    let mut viewer = api.call(VIEWER, json!({})).await?;
    viewer["apiUrl"] = api.origin.origin().ascii_serialization().into();
    let (member, tenant) = (&viewer["member"], &viewer["tenant"]);
    let mut lines = vec![format!(
        "{} ({}) in {} at {}",
        text(&member["name"]),
        text(&member["role"]).to_lowercase(),
        text(&tenant["name"]),
        text(&viewer["apiUrl"])
    )];
    let remarks = [
        (viewer["scope"] == "REQUEST", "This login can only read and request."),
        (tenant["status"] == "SUSPENDED", "The tenant is suspended."),
        (tenant["frozen"] == true, "The tenant is frozen."),
    ];
    lines.extend(remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| remark.to_owned()));
    if arguments.json {
        print_json(&viewer);
    } else {
        print(inert(&lines.join("\n")));
    }
    Ok(ExitCode::SUCCESS)
}

/// A login that has already stopped working needs no revoking.
async fn revoke(login: &Login) -> Result<()> {
    let mut api = Api::new(&login.api_url, &login.token)?;
    let id = match api.client.graphql::<Value>("{ viewer { tokenId } }", json!({})).await {
        Err(ClientError::Refused { code, .. }) if code == "UNAUTHENTICATED" => return Ok(()),
        answer => answer?["viewer"]["tokenId"].take(),
    };
    api.call("mutation($id: ID!) { revokeToken(id: $id) { id } }", json!({ "id": id })).await.map(drop)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Read, Write};

use age::armor::{ArmoredWriter, Format};

use miette::{IntoDiagnostic, Result, WrapErr, miette};
use mnemose_catalog::Catalog;
use mnemose_domain::executor::{FORMAT, SECRET_ORIGIN, SecretContent};
use serde_json::{Value, json};

use crate::api::Api;
use crate::output::{note, one_line, table};
use crate::{fleet, hosting, prompt};

const FIELDS: &str = "name origin setAt";
/// Of one that is sealed. The API takes less for an origin, and says so.
const MAX_BYTES: usize = 32 * 1024;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a secret, read from a hidden prompt or from stdin
    Set {
        /// What the project calls it
        name: String,
        /// The only origin that it may be sent to, by name or URL [default: where the catalog sends it]
        #[arg(long)]
        origin: Option<String>,
        /// Seal it to the enrolled executors, for playbooks [default: if the catalog gives it to one, or a deployment names it]
        #[arg(long, conflicts_with = "origin")]
        executors: bool,
        /// Taken only to be refused, since clap would repeat it in its own error.
        #[arg(hide = true)]
        value: Vec<String>,
    },
    /// List the secrets' names
    List,
    /// Remove a secret
    Remove { name: String },
}

pub async fn run(command: Command, mut api: Api, json: bool) -> Result<()> {
    let answer = match command {
        Command::List => api.list("secrets", FIELDS).await?.into(),
        Command::Set { name, value, .. } if !value.is_empty() || name.contains('=') => {
            return Err(miette!(
                help = "run `mnemose secret set NAME`, and type the value or pipe it in",
                "a secret's value is never an argument, which other users and the shell's history can see"
            ));
        }
        Command::Set { name, origin: None, executors, .. }
            if executors || is_for_executors(&mut api, &name).await? =>
        {
            set_sealed(&mut api, name).await?
        }
        Command::Set { name, origin, .. } => {
            let mutation = format!(
                "mutation($name: String!, $value: String!, $origin: String) {{ setSecret(name: $name, value: $value, origin: $origin) {{ {FIELDS} }} }}"
            );
            api.call(
                &mutation,
                json!({ "name": name, "value": without_line_end(&read_value()?), "origin": origin }),
            )
            .await?
        }
        Command::Remove { name } => {
            let mutation = format!("mutation($name: String!) {{ removeSecret(name: $name) {{ {FIELDS} }} }}");
            api.call(&mutation, json!({ "name": name })).await.inspect(|_| note("Removed:"))?
        }
    };
    table::show(&answer, FIELDS, json);
    Ok(())
}

async fn is_for_executors(api: &mut Api, name: &str) -> Result<bool> {
    let document = api.call("{ catalog { document } }", json!({})).await?["document"].take();
    let catalog: Catalog = serde_json::from_value(document).into_diagnostic()?;
    let intents = if catalog.hosting.is_empty() { Vec::new() } else { hosting::intents(api).await? };
    let mut uses = catalog.secret_uses();
    uses.extend(intents.iter().flat_map(|intent| hosting::secret_uses(&intent.record)));
    is_for_playbooks(&uses, name)
}

/// A value that may be meant for executors must not reach the gateway, even to be refused there.
fn is_for_playbooks(uses: &BTreeSet<(&str, String)>, name: &str) -> Result<bool> {
    let places: Vec<_> = uses.iter().filter(|(secret, _)| *secret == name).map(|(_, place)| place).collect();
    let cause = match places[..] {
        [only] => return Ok(only == SECRET_ORIGIN),
        [] => "does not use",
        _ => "has several uses for",
    };
    Err(miette!(
        help = "add --executors if it is for playbooks, or name the origin that it is for with --origin",
        "the applied catalog {cause} {name:?}"
    ))
}

async fn set_sealed(api: &mut Api, name: String) -> Result<Value> {
    let executors = fleet::executors(api).await?;
    if executors.is_empty() {
        return Err(miette!(
            help = "start `mnemose executor` once, then set the secret",
            "no executor has enrolled, so there is no key to seal the secret to"
        ));
    }
    for executor in &executors {
        note(one_line(&format!("Sealing it to the executor {:?}, {}", executor.name, executor.public_key)));
    }
    let recipients: Vec<_> = executors.iter().map(|executor| executor.public_key.as_str()).collect();
    let sealed = seal(&name, &read_value()?, &recipients)?;
    let mutation = format!(
        "mutation($name: String!, $sealed: String!, $recipients: [String!]!) {{ setSealedSecret(name: $name, sealed: $sealed, recipients: $recipients) {{ {FIELDS} }} }}"
    );
    api.call(&mutation, json!({ "name": name, "sealed": sealed, "recipients": recipients })).await
}

/// A value of several lines keeps its last line break, without which a key file may not be read.
#[expect(deprecated, reason = "an executor enrols with an X25519 key")]
fn seal(name: &str, text: &str, keys: &[&str]) -> Result<String> {
    let value = Some(without_line_end(text)).filter(|line| !line.contains('\n')).unwrap_or(text);
    if value.trim().is_empty() {
        return Err(miette!(help = "type the value, or pipe it in", "the secret is empty"));
    }
    let recipient = |key: &&str| {
        key.parse::<age::x25519::Recipient>()
            .map_err(|_| miette!("an executor's key, {key:?}, is not an age key"))
    };
    let recipients = keys.iter().map(recipient).collect::<Result<Vec<_>>>()?;
    let encryptor = age::Encryptor::with_recipients(recipients.iter().map(|key| key as &dyn age::Recipient))
        .into_diagnostic()?;
    let content = json!(SecretContent { format: FORMAT, name: name.into(), value: value.into() });
    let write = || {
        let mut writer =
            encryptor.wrap_output(ArmoredWriter::wrap_output(Vec::new(), Format::AsciiArmor)?)?;
        writer.write_all(content.to_string().as_bytes())?;
        writer.finish()?.finish()
    };
    String::from_utf8(write().into_diagnostic()?).into_diagnostic()
}

fn read_value() -> Result<String> {
    if io::stdin().is_terminal() {
        return prompt::secret("The secret's value");
    }
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    if read.into_diagnostic().wrap_err("cannot read the secret from stdin")? > MAX_BYTES {
        return Err(miette!(
            "the secret is too long: the limit is {MAX_BYTES} bytes for executors, and 8192 characters for an origin"
        ));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| miette!(help = "encode it, as with base64", "the secret is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}

#[cfg(test)]
#[expect(deprecated, reason = "an executor enrols with an X25519 key")]
mod tests {
    use age::x25519::Identity;

    use super::*;

    #[test]
    fn a_secret_needs_a_flag_unless_the_catalog_has_one_use_for_it() {
        let shop = "https://shop.example.com";
        let uses = [("db", SECRET_ORIGIN), ("api", shop), ("both", SECRET_ORIGIN), ("both", shop)];
        let uses = uses.map(|(name, place)| (name, place.to_owned())).into();
        assert_eq!(["db", "api"].map(|name| is_for_playbooks(&uses, name).unwrap()), [true, false]);
        for name in ["unused", "both"] {
            let help = is_for_playbooks(&uses, name).unwrap_err().help().unwrap().to_string();
            assert!(help.contains("--executors") && help.contains("--origin"));
        }
    }

    #[test]
    fn each_executor_and_nobody_else_can_open_a_sealed_secret() {
        let [first, second, stranger] = [(); 3].map(|()| Identity::generate());
        let keys = [&first, &second].map(|identity| identity.to_public().to_string());
        for (typed, kept) in [("one line\r\n", "one line"), ("a\nkey file\n", "a\nkey file\n")] {
            let sealed = seal("db", typed, &[&keys[0], &keys[1]]).unwrap();
            for identity in [&first, &second] {
                let content: Value =
                    serde_json::from_slice(&age::decrypt(identity, sealed.as_bytes()).unwrap()).unwrap();
                assert_eq!(content, json!({ "format": 1, "name": "db", "value": kept }));
            }
            assert!(age::decrypt(&stranger, sealed.as_bytes()).is_err());
        }
        assert_eq!(seal("db", "\n", &[&keys[0]]).unwrap_err().to_string(), "the secret is empty");
    }
}

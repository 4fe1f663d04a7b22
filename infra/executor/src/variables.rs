//! A job's extra variables, with its secrets opened, in the one form that Ansible takes as text.

use std::path::Path;

use age::x25519::Identity;
use mnemose_catalog::ansible::check_keys;
use mnemose_domain::executor::{FORMAT, Job, SealedSecret, SecretContent};
use serde_json::{Map, Value, json};

use crate::mask::Mask;
use crate::service::Executor;
use crate::supervisor::Order;

const REPOSITORY_VARIABLE: &str = "mnemose_repository";

/// Gives JSON, and teaches `mask` every secret in it. No input takes the place of a secret.
pub async fn gather(
    executor: &Executor,
    job: &Job,
    repository: &Path,
    mask: &mut Mask,
) -> Result<Vec<u8>, String> {
    let mut variables = job.vars.clone();
    for file in &job.sops {
        let decrypted = decrypt(executor, repository, file).await?;
        decrypted.values().for_each(|value| mask.learn_leaves(value));
        variables.extend(decrypted);
    }
    for (variable, secret) in &job.secrets {
        let value = open(&executor.state.identity, secret)?;
        mask.learn(&value);
        variables.insert(variable.clone(), value.into());
    }
    variables.insert(REPOSITORY_VARIABLE.into(), executor.repository.place(&job.repository).await);
    Ok(literal(variables.into()).to_string().into_bytes())
}

/// Ansible honours the mark only on a string, and only in strict JSON.
fn literal(value: Value) -> Value {
    match value {
        Value::String(text) => json!({ "__ansible_unsafe": text }),
        Value::Array(items) => items.into_iter().map(literal).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, field)| (key, literal(field))).collect(),
        other => other,
    }
}

fn open(identity: &Identity, SealedSecret { name, sealed }: &SealedSecret) -> Result<String, String> {
    let unusable = |cause| format!("the secret {name} {cause}; run `mnemose secret set {name}` again");
    let content =
        age::decrypt(identity, sealed.as_bytes()).map_err(|_| unusable("is not sealed to this executor"))?;
    match serde_json::from_slice::<SecretContent>(&content) {
        Ok(content) if content.format == FORMAT && content.name == *name => Ok(content.value),
        Ok(content) if content.format == FORMAT => Err(unusable("was sealed under another name")),
        _ => Err(unusable("is of a format that this executor does not know")),
    }
}

async fn decrypt(executor: &Executor, repository: &Path, file: &str) -> Result<Map<String, Value>, String> {
    let order = Order::new("sops", ["--decrypt", "--output-type", "json", &format!("./{file}")]);
    let decrypted = executor.supervisor.output(order.within(repository)).await;
    let decrypted = decrypted.map_err(|cause| format!("the executor cannot decrypt {file}: {cause}"))?;
    let variables = serde_json::from_slice::<Value>(&decrypted).unwrap_or_default();
    // Its message would quote a key, which the file may keep secret.
    match (check_keys(&variables), variables) {
        (Ok(()), Value::Object(variables)) => Ok(variables),
        _ => Err(format!("{file} does not hold variables with plain names")),
    }
}

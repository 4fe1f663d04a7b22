//! Gets a command its cloud project's credentials. They last for one attempt, and are never stored.
//!
//! No other code mints a token. Its subject comes from the command's tenant, and it goes only to the
//! cloud's own token service, so a tenant that delegates another's role is refused there.

mod aws;
mod gcp;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use mnemose_catalog::http::cloud::{Api, Project};
use mnemose_domain::{
    cloud::{self, Federation},
    command::Command,
    id::TenantId,
    lifecycle::State,
    system::{ENVIRONMENT_VARIABLE, ISSUER_VARIABLE},
};
use p256::ecdsa::{Signature, SigningKey, signature::Signer};
use serde_json::{Value, json};

use crate::{Services, StoreError, WebReply, WebRequest, cloud_projects, issuer};

/// The waits before a token service that is busy or silent is asked again.
const WAITS: [SignedDuration; 2] = [SignedDuration::from_secs(1), SignedDuration::from_secs(3)];
const MAX_REPLY_BYTES: usize = 64 * 1024;
const QUOTED_CHARS: usize = 300;
/// A cloud whose clock is behind ours would refuse a token from its future.
const BACKDATING_SECONDS: i64 = 30;

/// All that it takes to ask for credentials.
pub(super) struct Claimant {
    project: Project,
    federation: Federation,
    issuer: String,
    environment: String,
    key: (String, SigningKey),
}

/// Nothing prints it.
pub(super) enum Credentials {
    Aws(aws::Session),
    Gcp(String),
}

/// One dealing with a cloud's token services.
struct Exchange<'a> {
    services: &'a Services,
    deadline: Timestamp,
}

impl Claimant {
    /// The inner error says why the tenant may not act in the project.
    pub async fn prepare(
        services: &Services,
        tenant: TenantId,
        project: &Project,
    ) -> Result<Result<Self, String>, StoreError> {
        let federation =
            match cloud_projects::federation(&*services.db, tenant, project.provider(), &project.id).await? {
                Ok(federation) => federation,
                Err(cause) => return Ok(Err(cause)),
            };
        Ok(Ok(Self {
            project: project.clone(),
            federation,
            issuer: services.runtime.variable(ISSUER_VARIABLE)?,
            environment: services.runtime.variable(ENVIRONMENT_VARIABLE)?,
            key: issuer::signing_key(services).await?,
        }))
    }

    pub async fn claim(
        &self,
        services: &Services,
        command: &Command,
        deadline: Timestamp,
    ) -> Result<Credentials, String> {
        let (token, exchange) = (self.mint(services, command)?, Exchange { services, deadline });
        let credentials = match (&self.federation, &self.project.api) {
            (Federation::Aws { role }, Api::Aws { service, region }) => {
                aws::assume(&exchange, &token, (role, command.id), (service, region))
                    .await
                    .map(Credentials::Aws)
            }
            (Federation::Gcp { identity_provider, service_account }, Api::Gcp) => {
                gcp::sign_in(&exchange, &token, identity_provider, service_account.as_deref())
                    .await
                    .map(Credentials::Gcp)
            }
            _ => Err("its delegation is for another cloud".into()),
        };
        credentials.map_err(|cause| {
            format!("{} gave no credentials to {}: {cause}", self.project, self.subject(command))
        })
    }

    /// Who the command was, for its evidence.
    pub fn identity(&self, command: &Command) -> Value {
        json!({ "subject": self.subject(command), "keyId": self.key.0, "actsAs": self.acts_as() })
    }

    /// For the preview, so that an approval holds for this identity alone.
    pub fn description(&self) -> String {
        format!("{}, as {}", self.project, self.acts_as())
    }

    fn acts_as(&self) -> &str {
        match &self.federation {
            Federation::Aws { role } => role,
            Federation::Gcp { identity_provider, service_account } => {
                service_account.as_ref().unwrap_or(identity_provider)
            }
        }
    }

    /// With no service account, Google's credentials end when the token does, and must outlast the attempt.
    fn token_lifetime(&self) -> SignedDuration {
        let is_direct = matches!(self.federation, Federation::Gcp { service_account: None, .. });
        SignedDuration::from_mins(if is_direct { 15 } else { 5 })
    }

    fn subject(&self, command: &Command) -> String {
        cloud::subject(&self.environment, command.tenant)
    }

    fn mint(&self, services: &Services, command: &Command) -> Result<String, String> {
        if command.progress.state != State::Running {
            return Err("only a command that has passed the gate gets cloud credentials".into());
        }
        let ((key_id, key), now) = (&self.key, services.runtime.now());
        let header = json!({ "alg": issuer::ALGORITHM, "typ": "JWT", "kid": key_id });
        let claims = json!({
            "iss": self.issuer,
            "sub": self.subject(command),
            "aud": self.federation.audience(),
            "iat": now.as_second() - BACKDATING_SECONDS,
            "exp": (now + self.token_lifetime()).as_second() - BACKDATING_SECONDS,
            "jti": services.runtime.random_uuid(),
            "command": command.id,
            "operation": command.request.operation,
        });
        let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature: Signature = key.sign(signed.as_bytes());
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature.to_bytes())))
    }
}

impl Credentials {
    pub fn authenticate(&self, request: &mut WebRequest, now: Timestamp) -> Result<(), String> {
        let headers = match self {
            Self::Aws(session) => session.sign(request, now)?,
            Self::Gcp(token) => vec![bearer(token)],
        };
        request.headers.extend(headers);
        Ok(())
    }

    /// What a reply might echo, with the name that stands in its place.
    pub fn secrets(&self) -> Vec<(&str, &str)> {
        match self {
            Self::Aws(session) => session.secrets(),
            Self::Gcp(token) => vec![("gcp-access-token", token)],
        }
    }
}

impl Exchange<'_> {
    async fn post_form(&self, url: String, fields: &[(&str, &str)]) -> Result<WebReply, String> {
        let headers = vec![("content-type".into(), "application/x-www-form-urlencoded".into())];
        self.post(url, headers, serde_urlencoded::to_string(fields).map_err(|error| error.to_string())?).await
    }

    async fn post(
        &self,
        url: String,
        headers: Vec<(String, String)>,
        body: String,
    ) -> Result<WebReply, String> {
        let (runtime, mut waits) = (&self.services.runtime, WAITS.into_iter());
        loop {
            let request = WebRequest {
                method: "POST".into(),
                url: url.clone(),
                headers: headers.clone(),
                body: Some(body.clone()),
                time_limit: self.deadline.duration_since(runtime.now()),
                max_reply_bytes: MAX_REPLY_BYTES,
            };
            let reply = self.services.web.send(request).await;
            let may_pass = reply
                .as_ref()
                .ok()
                .is_none_or(|reply| reply.status == 429 || reply.status >= 500 || aws::is_busy(reply));
            match waits.next().filter(|wait| may_pass && runtime.now() + *wait < self.deadline) {
                Some(wait) => runtime.pause(wait).await,
                None => {
                    return reply
                        .map_err(|error| format!("its token service did not answer ({})", error.cause()));
                }
            }
        }
    }
}

fn bearer(token: &str) -> (String, String) {
    ("authorization".into(), format!("Bearer {token}"))
}

/// Quotes only a reply's own account of the error, and never the token that it was `sent`.
fn refusal(reply: &WebReply, message: Option<&str>, sent: &str) -> String {
    let message = message.unwrap_or("no credentials are in the reply").replace(sent, "[token]");
    format!("{} (status {})", message.chars().take(QUOTED_CHARS).collect::<String>(), reply.status)
}

//! AWS's query protocol: a form goes out, and XML comes back.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use serde::{Deserialize, de::DeserializeOwned};

use super::access::{Access, Service};
use crate::{
    Failure, Result, Wire,
    wire::{self, Repeat},
};

pub const MISSING: &str = "NoSuchEntity";
pub const EXISTS: &str = "EntityAlreadyExists";
/// IAM throttles with the status 400.
const BUSY: [&str; 4] =
    ["Throttling", "ThrottlingException", "RequestLimitExceeded", "ConcurrentModification"];

pub struct Iam<'a> {
    pub wire: &'a dyn Wire,
    pub access: &'a Access,
    pub caller: &'a Caller,
}

/// Whose the credentials are.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Caller {
    pub account: String,
    arn: String,
}

/// Each is safe to send twice: a second one changes nothing, or is refused with a code that is tolerated.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    action: &'static str,
    parameters: &'a [(&'a str, &'a str)],
    tolerated: Option<&'static str>,
    lag: Option<&'static str>,
}

#[derive(Deserialize)]
struct Reply<T> {
    #[serde(
        rename = "GetCallerIdentityResult",
        alias = "GetOpenIDConnectProviderResult",
        alias = "GetRoleResult",
        alias = "ListAttachedRolePoliciesResult",
        alias = "ListOpenIDConnectProvidersResult",
        alias = "ListRolePoliciesResult"
    )]
    result: T,
}

#[derive(Deserialize)]
pub struct List<T> {
    #[serde(default = "Vec::new")]
    pub member: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page<T> {
    #[serde(rename = "AttachedPolicies", alias = "PolicyNames", default = "List::default")]
    items: List<T>,
    #[serde(default)]
    is_truncated: bool,
    marker: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Refusal {
    error: Reason,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Reason {
    code: String,
    message: String,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { member: Vec::new() }
    }
}

impl Caller {
    pub async fn ask(wire: &dyn Wire, access: &Access) -> Result<Self> {
        let call = Call::new("GetCallerIdentity", &[]);
        call.parse(&call.send(wire, access, &access.sts).await?.unwrap_or_default())
    }

    /// The ARN of something in the caller's IAM.
    pub fn arn_of(&self, kind: &str, name: &str) -> String {
        let partition = self.arn.split(':').nth(1).unwrap_or("aws");
        format!("arn:{partition}:iam::{}:{kind}/{name}", self.account)
    }
}

impl Iam<'_> {
    /// Gives false if the call was refused with the tolerated code.
    pub async fn change(&self, call: Call<'_>) -> Result<bool> {
        Ok(call.send(self.wire, self.access, &self.access.iam).await?.is_some())
    }

    /// Gives `None` if the call was refused with the tolerated code.
    pub async fn read<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<Option<T>> {
        call.send(self.wire, self.access, &self.access.iam).await?.map(|text| call.parse(&text)).transpose()
    }

    /// Every page of one of a role's lists.
    pub async fn list<T: DeserializeOwned>(&self, action: &'static str, role: &str) -> Result<Vec<T>> {
        let (mut items, mut marker) = (Vec::new(), None::<String>);
        loop {
            let mut parameters = vec![("RoleName", role)];
            parameters.extend(marker.as_deref().map(|marker| ("Marker", marker)));
            let call = Call::new(action, &parameters).tolerating(MISSING);
            let Some(page) = self.read::<Page<T>>(call).await? else { return Ok(items) };
            items.extend(page.items.member);
            if !page.is_truncated {
                return Ok(items);
            }
            if page.marker.is_none() || page.marker == marker {
                return Err(call.unreadable("it is cut short, and names no next page"));
            }
            marker = page.marker;
        }
    }
}

impl<'a> Call<'a> {
    pub fn new(action: &'static str, parameters: &'a [(&'a str, &'a str)]) -> Self {
        Self { action, parameters, tolerated: None, lag: None }
    }

    pub fn tolerating(self, code: &'static str) -> Self {
        Self { tolerated: Some(code), ..self }
    }

    /// Tries again on the code with which IAM refuses the call until an earlier change has spread.
    pub fn outwaiting(self, code: &'static str) -> Self {
        Self { lag: Some(code), ..self }
    }

    async fn send(self, wire: &dyn Wire, access: &Access, service: &Service) -> Result<Option<String>> {
        let waits = ExponentialBuilder::new().with_min_delay(Duration::from_millis(250));
        let mut waits = waits.with_max_times(6).with_jitter().build();
        loop {
            let request = access.request(service, self.action, self.parameters)?;
            let reply = wire::call(wire, "AWS", request, Repeat::Harmless).await?;
            let text = String::from_utf8_lossy(reply.body());
            if reply.status().is_success() {
                return Ok(Some(text.into()));
            }
            let reason = quick_xml::de::from_str::<Refusal>(&text).unwrap_or_default().error;
            let code = reason.code.as_str();
            if self.tolerated == Some(code) {
                return Ok(None);
            }
            match waits.next().filter(|_| self.lag == Some(code) || BUSY.contains(&code)) {
                Some(wait) => wire.pause(wait).await,
                None => return Err(self.failure(service, reply.status(), &reason)),
            }
        }
    }

    fn parse<T: DeserializeOwned>(self, text: &str) -> Result<T> {
        let reply = quick_xml::de::from_str::<Reply<T>>(text);
        reply.map(|reply| reply.result).map_err(|error| self.unreadable(&error.to_string()))
    }

    fn unreadable(self, cause: &str) -> Failure {
        Failure::new(
            format!("AWS's reply to {} cannot be read: {cause}", self.action),
            "check AWS_ENDPOINT_URL and any proxy, then try again",
        )
    }

    fn failure(
        self,
        service: &Service,
        status: http::StatusCode,
        Reason { code, message }: &Reason,
    ) -> Failure {
        let permission = format!("{}:{}", service.name, self.action);
        let remedy = match (code.as_str(), self.action) {
            ("AccessDenied", "CreateRole" | "CreateOpenIDConnectProvider") => {
                format!("allow these credentials {permission} and {}", permission.replace("Create", "Tag"))
            }
            ("AccessDenied", _) => format!("allow these credentials {permission}"),
            ("InvalidClientTokenId" | "SignatureDoesNotMatch" | "ExpiredToken" | "RequestExpired", _) => {
                "renew the credentials in AWS_ACCESS_KEY_ID or in the profile, and check this machine's clock"
                    .into()
            }
            (MISSING | "InvalidInput" | "PolicyNotAttachable", "AttachRolePolicy") => {
                "correct awsPolicies".into()
            }
            ("LimitExceeded", _) => "raise that quota in AWS's Service Quotas, or use less of it".into(),
            ("DeleteConflict", _) => "take the role out of its instance profiles, then try again".into(),
            _ => "try again".into(),
        };
        // After its first line, a complaint about a signature quotes the request, with its session token.
        let message: String = message.chars().take_while(|letter| !letter.is_control()).take(500).collect();
        let reason =
            if code.is_empty() { status.to_string() } else { format!("{}: {message}", code.escape_debug()) };
        Failure::new(format!("AWS refused {permission}: {reason}"), remedy)
    }
}

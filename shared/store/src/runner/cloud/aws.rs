//! Assumes an AWS role, and signs requests as it.

use std::time::UNIX_EPOCH;

use aws_sigv4::{
    http_request::{
        PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
        UriPathNormalizationMode, sign,
    },
    sign::v4::SigningParams,
};
use jiff::Timestamp;
use mnemose_domain::id::CommandId;
use serde::Deserialize;

use super::{Exchange, refusal};
use crate::{WebReply, WebRequest};

/// The least that STS gives, and more than an attempt's three time limits.
const SESSION_SECONDS: &str = "900";

pub(in crate::runner) struct Session {
    keys: Keys,
    /// As S3 dumps a request whose signature it refuses.
    token_in_hex: String,
    service: String,
    region: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    assume_role_with_web_identity_result: Option<Assumed>,
    error: Option<Fault>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Assumed {
    credentials: Keys,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Keys {
    access_key_id: String,
    secret_access_key: String,
    session_token: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Fault {
    code: String,
    #[serde(default)]
    message: String,
}

/// The session is named for the command, so CloudTrail leads back to its record.
pub(super) async fn assume(
    exchange: &Exchange<'_>,
    token: &str,
    (role, command): (&str, CommandId),
    (service, region): (&str, &str),
) -> Result<Session, String> {
    let fields = [
        ("Action", "AssumeRoleWithWebIdentity"),
        ("Version", "2011-06-15"),
        ("RoleArn", role),
        ("RoleSessionName", &format!("mnemose-{command}")),
        ("DurationSeconds", SESSION_SECONDS),
        ("WebIdentityToken", token),
    ];
    // Regions that must be opted into refuse the sessions of the global endpoint.
    let reply = exchange.post_form(format!("https://sts.{region}.amazonaws.com/"), &fields).await?;
    let answer = read(&reply);
    let fault = answer.error.map(|Fault { code, message }| format!("{code}: {message}"));
    let assumed = answer
        .assume_role_with_web_identity_result
        .ok_or_else(|| refusal(&reply, fault.as_deref(), token))?;
    let token_in_hex: Vec<_> =
        assumed.credentials.session_token.bytes().map(|byte| format!("{byte:02x}")).collect();
    Ok(Session {
        keys: assumed.credentials,
        token_in_hex: token_in_hex.join(" "),
        service: service.into(),
        region: region.into(),
    })
}

/// STS answers these with a 400, though they pass.
pub(super) fn is_busy(reply: &WebReply) -> bool {
    read(reply)
        .error
        .is_some_and(|fault| ["IDPCommunicationError", "Throttling"].contains(&fault.code.as_str()))
}

fn read(reply: &WebReply) -> Answer {
    quick_xml::de::from_reader(&reply.body[..]).unwrap_or_default()
}

impl Session {
    /// Gives the headers to add.
    pub(super) fn sign(&self, request: &WebRequest, now: Timestamp) -> Result<Vec<(String, String)>, String> {
        let unsigned = |error: &dyn std::error::Error| format!("it cannot be signed: {error}");
        let Keys { access_key_id, secret_access_key, session_token } = &self.keys;
        let credentials = aws_credential_types::Credentials::new(
            access_key_id,
            secret_access_key,
            Some(session_token.clone()),
            None,
            "STS",
        );
        let identity = credentials.into();
        let params = SigningParams::builder().identity(&identity).region(&self.region).name(&self.service);
        let params = params
            .time(UNIX_EPOCH + now.as_duration().unsigned_abs())
            .settings(self.settings())
            .build()
            .map_err(|error| unsigned(&error))?;

        let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let body = SignableBody::Bytes(request.body.as_deref().unwrap_or_default().as_bytes());
        let signed = SignableRequest::new(&request.method, &request.url, headers, body)
            .and_then(|signable| sign(signable, &params.into()))
            .map_err(|error| unsigned(&error))?;
        Ok(signed.output().headers().map(|(name, value)| (name.into(), value.into())).collect())
    }

    pub(super) fn secrets(&self) -> Vec<(&str, &str)> {
        vec![
            ("aws-secret-key", &self.keys.secret_access_key),
            ("aws-session-token", &self.keys.session_token),
            ("aws-session-token", &self.token_in_hex),
        ]
    }

    fn settings(&self) -> SigningSettings {
        let mut settings = SigningSettings::default();
        if self.service == "s3" {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        }
        settings
    }
}

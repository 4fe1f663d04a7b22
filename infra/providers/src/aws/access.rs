//! Where AWS is, and how a request to it is signed.

use std::{error::Error, time::SystemTime};

use aws_config::SdkConfig;
use aws_credential_types::{
    Credentials,
    provider::{ProvideCredentials, error::CredentialsError},
};
use aws_sigv4::{
    http_request::{SignableBody, SignableRequest, SigningSettings, sign},
    sign::v4,
};
use aws_types::service_config::ServiceConfigKey;
use mnemose_domain::cloud;
use url::Url;

use crate::{
    Failure, Request, Result,
    wire::{is_private, root_cause},
};

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded; charset=utf-8");

pub struct Access {
    credentials: Credentials,
    pub iam: Service,
    pub sts: Service,
}

pub struct Service {
    pub name: &'static str,
    version: &'static str,
    region: String,
    url: Url,
}

impl Access {
    pub async fn find(config: &SdkConfig) -> Result<Self> {
        let region = config.region().map_or("us-east-1", AsRef::as_ref);
        if !cloud::is_label(region) || region.starts_with("cn-") {
            return Err(Failure::new(
                format!("Mnemose cannot use the AWS region {region:?}"),
                "set AWS_REGION to a commercial or GovCloud region, such as us-east-1",
            ));
        }
        let (iam_host, iam_region) = if region.starts_with("us-gov-") {
            ("iam.us-gov", "us-gov-west-1")
        } else {
            ("iam", "us-east-1")
        };
        let iam = Service {
            name: "iam",
            version: "2010-05-08",
            region: iam_region.into(),
            url: endpoint(config, "IAM", iam_host)?,
        };
        let sts = Service {
            name: "sts",
            version: "2011-06-15",
            region: region.into(),
            url: endpoint(config, "STS", &format!("sts.{region}"))?,
        };
        Ok(Self { credentials: credentials(config).await?, iam, sts })
    }

    pub fn request(&self, service: &Service, action: &str, parameters: &[(&str, &str)]) -> Result<Request> {
        let signed = || -> std::result::Result<Request, Box<dyn Error>> {
            let form = [&[("Action", action), ("Version", service.version)], parameters].concat();
            let body = serde_urlencoded::to_string(form)?.into_bytes();
            let identity = self.credentials.clone().into();
            let scope =
                v4::SigningParams::builder().identity(&identity).region(&service.region).name(service.name);
            let scope = scope.time(SystemTime::now()).settings(SigningSettings::default()).build()?.into();
            let url = service.url.as_str();
            let signable = SignableRequest::new("POST", url, [FORM].into_iter(), SignableBody::Bytes(&body))?;
            let (signature, _) = sign(signable, &scope)?.into_parts();
            let request = http::Request::post(url).header(FORM.0, FORM.1);
            Ok(signature
                .headers()
                .fold(request, |request, (name, value)| request.header(name, value))
                .body(body)?)
        };
        signed().map_err(|error| {
            Failure::new(
                format!("a request to AWS cannot be signed: {error}"),
                "check the credentials with `aws sts get-caller-identity`",
            )
        })
    }
}

async fn credentials(config: &SdkConfig) -> Result<Credentials> {
    let found = match config.credentials_provider() {
        Some(provider) => provider.provide_credentials().await,
        None => Err(CredentialsError::not_loaded_no_source()),
    };
    found.map_err(|error| match error {
        CredentialsError::CredentialsNotLoaded(_) => Failure::new(
            "there are no AWS credentials in the variables, in ~/.aws, or from a container's or instance's role",
            "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        ),
        error => Failure::new(
            format!("the AWS credentials cannot be loaded: {}", root_cause(&error)),
            "check them with `aws sts get-caller-identity`; a single sign-on needs `aws sso login`",
        ),
    })
}

/// The service's own setting wins over the general one, as in AWS's SDKs.
fn endpoint(config: &SdkConfig, service: &str, usual_host: &str) -> Result<Url> {
    let key = ServiceConfigKey::builder().service_id(service).env("AWS_ENDPOINT_URL").profile("endpoint_url");
    let own = config.service_config().and_then(|settings| settings.load_config(key.build().ok()?));
    let given = own.or_else(|| config.endpoint_url().map(Into::into));
    let text = given.unwrap_or_else(|| format!("https://{usual_host}.amazonaws.com"));
    Url::parse(&text).ok().filter(is_private).ok_or_else(|| {
        Failure::new(
            format!("the endpoint of AWS's {service} is neither an https URL nor on loopback"),
            format!("correct AWS_ENDPOINT_URL_{service}, AWS_ENDPOINT_URL or the profile's endpoint_url"),
        )
    })
}

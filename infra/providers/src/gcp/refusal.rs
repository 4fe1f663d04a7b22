//! What Google's errors mean.

use serde_json::Value;

use super::{
    access::{SIGN_IN, Service},
    client::Call,
};
use crate::{Failure, Response};

pub struct Refusal {
    pub status: u16,
    /// Whether waiting may help: IAM takes time to show a new resource, and to finish an operation.
    pub may_pass: bool,
    pub failure: Failure,
}

impl Refusal {
    pub fn of(call: &Call, reply: &Response) -> Self {
        let status = reply.status().as_u16();
        let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        let message = body["error"]["message"].as_str().map_or_else(|| reply.status().to_string(), printable);
        let mut details = body["error"]["details"].as_array().into_iter().flatten();
        let disabled =
            details.find(|detail| detail["reason"] == "SERVICE_DISABLED").map(|detail| &detail["metadata"]);

        let cause = format!("GCP refused {}: {message}", call.permission);
        let failure = match (disabled, status) {
            (Some(metadata), _) => {
                let [service, consumer] =
                    ["service", "consumer"].map(|name| printable(metadata[name].as_str().unwrap_or("?")));
                let project = consumer.trim_start_matches("projects/");
                Failure::new(
                    format!("the API {service} is disabled in the GCP project {project}"),
                    format!("run `gcloud services enable {service} --project {project}`, then try again"),
                )
            }
            (None, 401) => Failure::new(cause, SIGN_IN),
            (None, 403) => Failure::new(
                cause,
                format!(
                    "check gcpProject, and that your credentials have the permission {} there",
                    call.permission
                ),
            ),
            (None, 429 | 500..) => Failure::new(cause, "wait a little, then try again"),
            (None, _) => Failure::new(cause, "mend what Google names, then try again"),
        };
        let may_pass = match status {
            400 => message.contains("does not exist"),
            404 => true,
            409 => call.service == Service::Iam,
            _ => false,
        };
        Self { status, may_pass, failure }
    }
}

pub fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).take(500).collect()
}

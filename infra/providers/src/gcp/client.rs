//! Calls to Google's APIs.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use http::{HeaderValue, Method, header::CONTENT_TYPE};
use serde_json::Value;

use super::{
    access::{Access, Service},
    refusal::{Refusal, printable},
};
use crate::{
    Failure, Request, Result, Wire,
    wire::{self, Repeat},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub service: Service,
    pub method: Method,
    pub path: String,
    pub body: Option<Value>,
    /// What the caller must hold.
    pub permission: String,
}

pub struct Client<'a> {
    pub access: &'a Access,
    pub wire: &'a dyn Wire,
}

impl Call {
    pub fn new(service: Service, method: Method, path: String, permission: impl Into<String>) -> Self {
        Self { service, method, path, body: None, permission: permission.into() }
    }

    pub fn with(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }
}

/// The pauses between looks at something slow: about five minutes in all.
pub fn patience() -> impl Iterator<Item = Duration> {
    ExponentialBuilder::new().with_max_delay(Duration::from_secs(10)).with_max_times(32).build()
}

impl Client<'_> {
    /// Any call may be repeated: each names its resource, or carries an etag.
    pub async fn send(&self, call: &Call) -> Result<std::result::Result<Value, Refusal>> {
        let address = self.access.endpoint(call.service)? + &call.path;
        let mut request = Request::new(call.body.as_ref().map(Value::to_string).unwrap_or_default().into());
        *request.method_mut() = call.method.clone();
        *request.uri_mut() = address.parse().map_err(|_| unreadable(call))?;
        *request.headers_mut() = self.access.headers().await?;
        if call.body.is_some() {
            request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        let reply = wire::call(self.wire, "GCP", request, Repeat::Harmless).await?;
        match reply.status().as_u16() {
            204 => Ok(Ok(Value::Null)),
            200..300 => serde_json::from_slice(reply.body()).map(Ok).map_err(|_| unreadable(call)),
            _ => Ok(Err(Refusal::of(call, &reply))),
        }
    }

    pub async fn read(&self, call: &Call) -> Result<Value> {
        self.send(call).await?.map_err(|refusal| refusal.failure)
    }

    pub async fn find(&self, call: &Call) -> Result<Option<Value>> {
        match self.send(call).await? {
            Ok(found) => Ok(Some(found)),
            Err(refusal) if refusal.status == 404 => Ok(None),
            Err(refusal) => Err(refusal.failure),
        }
    }

    /// The items of every page. The call's path must have a query.
    pub async fn list(&self, call: &Call, field: &str) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        let mut next = call.clone();
        loop {
            let page = self.read(&next).await?;
            items.extend(page[field].as_array().into_iter().flatten().cloned());
            let Some(token) = page["nextPageToken"].as_str().filter(|token| !token.is_empty()) else {
                return Ok(items);
            };
            let token: String = url::form_urlencoded::byte_serialize(token.as_bytes()).collect();
            next.path = format!("{}&pageToken={token}", call.path);
        }
    }

    /// If `reply` to `call` is a long operation, waits for its end.
    pub async fn finish(&self, call: &Call, mut reply: Value) -> Result<()> {
        let Some(name) = reply["name"].as_str().filter(|name| name.contains("/operations/")).map(printable)
        else {
            return Ok(());
        };
        let collection = call.permission.rsplit_once('.').unwrap_or_default().0;
        let look = Call::new(Service::Iam, Method::GET, name.clone(), format!("{collection}.get"));
        let mut waits = patience();
        while reply["done"] != true {
            let late =
                || Failure::new(format!("GCP has not finished {name} in five minutes"), "try again later");
            self.wire.pause(waits.next().ok_or_else(late)?).await;
            reply = self.read(&look).await?;
        }
        match reply.get("error") {
            None => Ok(()),
            Some(error) => Err(Failure::new(
                format!(
                    "GCP failed at {}: {}",
                    call.permission,
                    printable(error["message"].as_str().unwrap_or("?"))
                ),
                "mend what Google names, then try again",
            )),
        }
    }
}

pub fn unreadable(call: &Call) -> Failure {
    Failure::new(
        format!("the exchange with GCP for {} is not as its API describes", call.permission),
        "check your proxy and the CLOUDSDK_API_ENDPOINT_OVERRIDES variables, then try again",
    )
}

//! JSON-RPC 2.0, as far as MCP uses it.

use std::fmt::Display;

use mnemose_http::Response;
use serde_json::{Value, json};

pub(super) struct Message {
    /// A notification has none.
    pub id: Option<Value>,
    pub method: String,
    /// An object, or null.
    pub params: Value,
}

#[derive(Clone, Copy)]
pub(super) enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    HeaderMismatch = -32020,
    UnsupportedVersion = -32022,
}

pub(super) struct Fault {
    code: Code,
    message: String,
    data: Option<Value>,
    status: u16,
}

impl Message {
    /// The error comes with the message's id, or null if it has none that can be read.
    pub fn parse(body: &[u8]) -> Result<Self, (Value, Fault)> {
        let mut message: Value = serde_json::from_slice(body)
            .map_err(|cause| (Value::Null, Code::Parse.fault(format!("the body is not JSON: {cause}"))))?;
        let invalid =
            |id: Option<Value>, cause| Err((id.unwrap_or_default(), Code::InvalidRequest.fault(cause)));
        if !message.is_object() {
            return invalid(None, "send one JSON-RPC message, as an object; MCP has no batches");
        }
        let id = message.get("id").cloned();
        if id.as_ref().is_some_and(|id| !id.is_string() && !id.is_number()) {
            return invalid(None, "`id` must be a string or a number");
        }
        let params = message["params"].take();
        match message["method"].as_str() {
            _ if message["jsonrpc"] != "2.0" => invalid(id, "`jsonrpc` must be \"2.0\""),
            _ if !params.is_object() && !params.is_null() => invalid(id, "`params` must be an object"),
            None => invalid(id, "`method` must be a string"),
            Some(method) => Ok(Self { id, method: method.into(), params }),
        }
    }
}

impl Code {
    pub fn fault(self, message: impl Display) -> Fault {
        Fault { code: self, message: message.to_string(), data: None, status: 400 }
    }
}

impl Fault {
    pub fn with_data(self, data: Value) -> Self {
        Self { data: Some(data), ..self }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn to_json(&self, id: &Value) -> Value {
        let mut reply =
            json!({ "jsonrpc": "2.0", "error": { "code": self.code as i32, "message": self.message } });
        // Unlike JSON-RPC, MCP has no null id.
        if !id.is_null() {
            reply["id"] = id.clone();
        }
        if let Some(data) = &self.data {
            reply["error"]["data"] = data.clone();
        }
        reply
    }
}

pub(super) fn reply(id: &Value, outcome: Result<Value, Fault>) -> Response {
    match outcome {
        Ok(result) => {
            Response::json(200, json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string())
        }
        Err(fault) => Response::json(fault.status, fault.to_json(id).to_string()),
    }
}

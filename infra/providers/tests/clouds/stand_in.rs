//! One of the servers in `tests/stand-ins`, for as long as a test holds it.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use crate::installation::CLIENT;

pub struct StandIn {
    pub url: String,
    /// The line that it printed, with its credentials.
    pub greeting: Value,
    process: Child,
}

impl StandIn {
    pub fn start(name: &str) -> Self {
        let main = format!("{}/../../tests/stand-ins/{name}/main.ts", env!("CARGO_MANIFEST_DIR"));
        let mut node = Command::new("node");
        let mut process =
            node.arg(main).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("node on PATH");
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let greeting: Value = serde_json::from_str(&line).expect("the stand-in did not start");
        Self { url: greeting["url"].as_str().unwrap().into(), greeting, process }
    }

    /// Posts to `/control/ACTION`, which the real cloud lacks. An empty reply is `Null`.
    pub async fn control(&self, action: &str, body: Value) -> Value {
        let request =
            CLIENT.post(format!("{}/control/{action}", self.url)).header("content-type", "application/json");
        let reply = request.body(body.to_string()).send().await.unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{action}: {text}");
        if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        self.process.wait().ok();
    }
}

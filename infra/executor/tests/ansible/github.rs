//! A stand-in for GitHub's pull requests of the repository `team/ops`, on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};
use url::Url;

pub const TOKEN: &str = "a-token-for-pull-requests";

#[derive(Default)]
pub struct State {
    pub open: Vec<Value>,
    pub requests: usize,
    /// It then answers with a redirect that quotes the token.
    pub has_moved: bool,
}

pub struct GitHub {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let github =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = github.state.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|stream| serve(&stream, &state)));
        github
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    let lines: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers: BTreeMap<_, _> = lines
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value))
        .collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let words: Vec<_> = lines[0].split(' ').collect();
    let url = Url::parse(&format!("http://127.0.0.1{}", words[1])).unwrap();

    let mut state = state.lock().unwrap();
    state.requests += 1;
    let (status, answer) = if headers.get("authorization") != Some(&format!("Bearer {TOKEN}").as_str()) {
        (401, json!({ "message": "Bad credentials" }))
    } else if !headers.contains_key("user-agent") {
        (403, json!({ "message": "A User-Agent is required" }))
    } else if state.has_moved {
        (301, json!({ "message": format!("Moved, for {TOKEN}") }))
    } else {
        pulls(&mut state.open, words[0], &url, &serde_json::from_slice(&body).unwrap_or_default())
    };
    write!(stream, "HTTP/1.1 {status} -\r\nlocation: /moved\r\nconnection: close\r\n\r\n{answer}").unwrap();
}

fn pulls(open: &mut Vec<Value>, method: &str, url: &Url, body: &Value) -> (u16, Value) {
    match (method, url.path()) {
        ("GET", "/repos/team/ops/pulls") => {
            // GitHub ignores a `head` that lacks its owner.
            let head = url.query_pairs().find(|(name, _)| name == "head");
            let head = head.as_ref().and_then(|(_, head)| head.strip_prefix("team:"));
            (200, open.iter().filter(|pull| head.is_none_or(|head| pull["head"] == head)).cloned().collect())
        }
        ("POST", "/repos/team/ops/pulls") => {
            let is_whole = body["title"].is_string() && body["head"].is_string() && body["base"] == "trunk";
            if !is_whole || open.iter().any(|pull| pull["head"] == body["head"]) {
                return (422, json!({ "message": "Validation Failed" }));
            }
            let link = format!("https://example.com/team/ops/pull/{}", open.len() + 1);
            let pull = json!({ "head": body["head"], "html_url": link });
            open.push(pull.clone());
            (201, pull)
        }
        _ => (404, json!({ "message": "Not Found" })),
    }
}

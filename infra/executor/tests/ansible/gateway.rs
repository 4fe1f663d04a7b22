//! A stand-in for the gateway, on loopback.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use mnemose_domain::evidence::Phase;
use mnemose_domain::executor::{Answer, Call, Envelope, Job};

#[derive(Default)]
pub struct Script {
    pub waiting: VecDeque<Job>,
    pub claimed: Vec<Job>,
    /// Given in answer to the report on a run.
    pub verification: Option<Job>,
    /// All that were answered.
    pub calls: Vec<Call>,
    pub loses_next_claim: bool,
    pub says_stop: bool,
    pub is_down: bool,
    pub has_revoked: bool,
}

pub struct Gateway {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Gateway {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let gateway =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), script: Arc::default() };
        let script = gateway.script.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = script.clone();
                thread::spawn(move || serve(&stream, &script));
            }
        });
        gateway
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }
}

fn serve(mut stream: &TcpStream, script: &Mutex<Script>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let headers: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut body =
        vec![0; headers.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    let Envelope { call, .. } = serde_json::from_slice(&body).unwrap();
    let is_idle = |script: &Script| script.waiting.is_empty() && !script.has_revoked;
    for _ in (0..100).take_while(|_| call == Call::Wait && is_idle(&script.lock().unwrap())) {
        thread::sleep(Duration::from_millis(20));
    }
    let (status, answer) = answer(&mut script.lock().unwrap(), call)?;
    write!(
        stream,
        "HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{}",
        serde_json::to_string(&answer).unwrap()
    )
    .ok()
}

fn answer(script: &mut Script, call: Call) -> Option<(u16, Answer)> {
    if script.is_down {
        return None;
    } else if script.has_revoked {
        return Some((401, Answer::Error("the token is revoked".into())));
    }
    script.calls.push(call.clone());
    let job = |job: Option<Job>| job.map_or(Answer::Nothing, |job| Answer::Job(job.into()));
    let answer = match call {
        Call::Enrol(_) => Answer::Enrolled { name: "tested".into() },
        Call::Wait if !script.waiting.is_empty() => Answer::Work,
        Call::Claim { attempt } => {
            if !script.claimed.iter().any(|job| job.attempt == attempt) {
                script.claimed.extend(script.waiting.pop_front().map(|job| Job { attempt, ..job }));
            }
            if std::mem::take(&mut script.loses_next_claim) {
                return None;
            }
            job(script.claimed.iter().find(|job| job.attempt == attempt).cloned())
        }
        Call::Heartbeat { .. } if script.says_stop => Answer::Stop,
        Call::Heartbeat { .. } => Answer::Continue,
        Call::Report { attempt, phase: Phase::Run, .. } => {
            job(script.verification.clone().map(|job| Job { attempt, phase: Phase::Verify, ..job }))
        }
        Call::Wait | Call::Report { .. } | Call::Leave => Answer::Nothing,
    };
    Some((200, answer))
}

//! A repository, a gateway and an executor between them.

use std::cell::Cell;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::thread::sleep;
use std::time::Duration;

use mnemose_domain::evidence::Phase;
use mnemose_domain::executor::{Call, Job};
use mnemose_domain::id::CommandId;
use mnemose_domain::playbook::{Ending, Report};
use mnemose_repository::Snapshot;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

use crate::gateway::Gateway;

const CONFIG: &str = "[defaults]\ninventory = hosts\ngathering = explicit\n[connection]\npipelining = true\n";
const LOCAL: &str =
    "ansible_connection: local\nansible_python_interpreter: '{{ ansible_playbook_python }}'\n";

pub struct Bench {
    folder: TempDir,
    pub gateway: Gateway,
    jobs: Cell<u32>,
}

pub struct Executor(Child);

impl Bench {
    /// The playbooks find a folder to write to in `out`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let bench = Self { folder: TempDir::new().unwrap(), gateway: Gateway::start(), jobs: Cell::new(0) };
        fs::create_dir(bench.path("out")).unwrap();
        let variables = format!("{LOCAL}out: {}\n", bench.path("out").display());
        let usual =
            [("ansible.cfg", CONFIG), ("hosts", "[web]\nweb1\n"), ("group_vars/all/local.yml", &variables)];
        usual.iter().chain(files).for_each(|(name, content)| bench.write(name, content));
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// To the repository.
    pub fn write(&self, name: &str, content: &str) {
        let path = self.path("repository").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        if content.starts_with("#!") {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    /// A run of the repository as it is now, on the group `web`.
    pub fn job(&self, playbook: &str, servers: &[&str]) -> Job {
        let snapshot = Snapshot::of_folder(&self.path("repository"), self.folder.path()).unwrap();
        let id = CommandId::derived_from(&self.jobs.replace(self.jobs.get() + 1).to_string());
        let job = json!({
            "command": id, "operation": "test", "attempt": id, "phase": "run", "timeLimit": "5m",
            "checkMode": false, "playbook": playbook, "repository": { "digest": snapshot.digest() },
            "scope": { "fleet": "main", "inventory": [], "target": "web", "servers": servers },
            "tags": [], "vars": { "mnemose_command": id }, "secrets": {}, "sops": [],
        });
        serde_json::from_value(job).unwrap()
    }

    pub fn start(&self) -> Executor {
        self.start_on(self.path("repository").to_str().unwrap())
    }

    pub fn start_on(&self, source: &str) -> Executor {
        self.start_with(source, &[])
    }

    pub fn start_with(&self, source: &str, environment: &[(&str, &str)]) -> Executor {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mnemose-test-executor"));
        command.arg(source).arg(self.path("state")).envs(environment.iter().copied());
        command.env("MNEMOSE_URL", &self.gateway.url).env("MNEMOSE_TOKEN", format!("mnm_{}", "0".repeat(64)));
        command.env("CLOUDFLARE_API_TOKEN", "kept from Ansible").env("ANSIBLE_HOME", self.path("home"));
        command.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        Executor(command.spawn().unwrap())
    }

    pub fn offer(&self, job: &Job) {
        self.gateway.script().waiting.push_back(job.clone());
    }

    pub fn report(&self, job: &Job, phase: Phase) -> Report {
        eventually("a report", || {
            let script = self.gateway.script();
            let claimed = script.claimed.iter().find(|claimed| claimed.command == job.command)?;
            script.calls.iter().find_map(|call| match call {
                Call::Report { attempt, phase: of, report }
                    if (*attempt, *of) == (claimed.attempt, phase) =>
                {
                    Some(report.clone())
                }
                _ => None,
            })
        })
    }

    pub fn run(&self, job: &Job) -> Report {
        self.offer(job);
        self.report(job, job.phase)
    }

    pub fn refusal(&self, job: &Job) -> String {
        match self.run(job) {
            Report { ending: Ending::NotStarted { cause }, .. } => cause,
            report => panic!("it was not refused: {report:#?}"),
        }
    }

    /// The content of every file in the executor's state.
    pub fn state(&self) -> String {
        fn content(path: &Path) -> String {
            match fs::read_dir(path) {
                Ok(entries) => entries.flatten().map(|entry| content(&entry.path())).collect(),
                Err(_) if path.is_file() => {
                    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
                }
                Err(_) => String::new(),
            }
        }
        content(&self.path("state"))
    }
}

impl Executor {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn ended(&mut self) -> ExitStatus {
        eventually("the executor's end", || self.0.try_wait().unwrap())
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let mut looks = (0..6000)
        .map(|_| look())
        .inspect(|seen| sleep(Duration::from_millis(seen.as_ref().map_or(20, |_| 0))));
    looks.find_map(|seen| seen).unwrap_or_else(|| panic!("waited in vain for {what}"))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

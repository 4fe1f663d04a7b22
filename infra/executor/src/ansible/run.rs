//! One `ansible-playbook` process, from its command line to its end.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;
use std::{env, fs, io};

use mnemose_domain::executor::Job;
use mnemose_domain::playbook::Ending;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::event::{Event, Lines, MARK};
use super::{Ansible, Transcript, inventory};
use crate::job::Workspace;
use crate::supervisor::{Order, SIGNALLED, Supervisor};

const PLUGIN: [(&str, &str); 4] = [
    ("callback/mnemose_executor.py", include_str!("../../plugin/mnemose_executor.py")),
    ("modules/mnemose_channel.py", include_str!("../../plugin/mnemose_channel.py")),
    ("modules/mnemose_results.py", include_str!("../../plugin/mnemose_results.py")),
    ("modules/mnemose_secrets.py", include_str!("../../plugin/mnemose_secrets.py")),
];
/// Named pipes, so that what goes through them is never on disk.
const VARIABLES: &str = "variables.json";
const VERDICT: &str = "verdict";

const MAX_EVENT_BYTES: usize = 8 * 1024 * 1024;
const MAX_LINE_BYTES: usize = 16 * 1024;
/// How long its output is read after Ansible has ended, since a daemon may keep the pipes open.
const LINGER: Duration = Duration::from_secs(1);
const INTERRUPTED: i32 = 99;

pub struct Run<'a> {
    job: &'a Job,
    order: Order,
    extra_vars: Vec<u8>,
    folder: TempDir,
}

impl<'a> Run<'a> {
    pub async fn prepare(
        ansible: &Ansible,
        job: &'a Job,
        workspace: &Workspace,
        extra_vars: Vec<u8>,
        scratch: &Path,
    ) -> io::Result<Self> {
        let folder = TempDir::with_prefix_in("run-", scratch)?;
        let own = |name: &str| folder.path().join(name);
        ["callback", "modules"].iter().try_for_each(|name| fs::create_dir(own(name)))?;
        PLUGIN.iter().try_for_each(|(name, code)| fs::write(own(name), code))?;
        let mut mkfifo = tokio::process::Command::new("mkfifo");
        if !mkfifo.args([own(VARIABLES), own(VERDICT)]).status().await?.success() {
            return Err(io::Error::other("mkfifo failed"));
        }

        // Ansible would split the path of a file of names at a space. The largest fleet fits in one argument.
        let limit = format!("--limit={}", job.scope.servers.join(","));
        let variables = OsString::from_iter(["--extra-vars=@".into(), own(VARIABLES).into_os_string()]);
        let mut arguments: Vec<OsString> = vec!["--diff".into(), limit.into(), variables];
        arguments.extend(job.check_mode.then(|| "--check".into()));
        arguments.extend(job.scope.inventory.iter().map(|path| format!("--inventory=./{path}").into()));
        arguments.extend(job.tags.iter().map(|tag| format!("--tags={tag}").into()));
        arguments.push(format!("./{}", job.playbook).into());

        let repository = workspace.snapshot.path();
        let mut order = Order::new(&ansible.program, arguments)
            .within(repository)
            .with("PWD", repository)
            // A shared playbook names groups that some fleets lack. A server that no play reaches is no success.
            .with("ANSIBLE_HOST_PATTERN_MISMATCH", "warning")
            .with("ANSIBLE_INVENTORY_UNPARSED_FAILED", "true")
            .with("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "true")
            .with("ANSIBLE_NOCOLOR", "true")
            .with("ANSIBLE_FORCE_COLOR", "false")
            .with("ANSIBLE_SSH_CONTROL_PATH_DIR", workspace.sockets.path())
            // Ansible renders templates, secrets and all, into this folder.
            .with("ANSIBLE_LOCAL_TEMP", own("temporary"))
            .then_remove(folder.path());
        if repository.join("ansible.cfg").is_file() {
            order = order.with("ANSIBLE_CONFIG", repository.join("ansible.cfg"));
        }
        let password_file = env::var_os("ANSIBLE_VAULT_PASSWORD_FILE").map(PathBuf::from);
        if let Some(file) = password_file.filter(|file| file.exists()) {
            order = order.with("ANSIBLE_VAULT_PASSWORD_FILE", std::path::absolute(file)?);
        }
        // The plugin puts these back as they were, once it is loaded.
        let loading = [
            ("ANSIBLE_STDOUT_CALLBACK", "mnemose_executor".into()),
            ("ANSIBLE_CALLBACK_PLUGINS", own("callback")),
        ];
        let before: Value = loading.iter().map(|(name, _)| (*name, env::var(name).ok())).collect();
        fs::write(own("environment.json"), before.to_string())?;
        let order = loading.iter().fold(order, |order, (name, value)| order.with(name, value));
        Ok(Self { job, order, extra_vars, folder })
    }

    /// Returns once no process of the run is left that should not be.
    pub async fn follow(
        self,
        supervisor: &Supervisor,
        transcript: &mut Transcript<'_>,
        halt: impl Future<Output = String>,
    ) -> Ending {
        let Self { job, order, extra_vars, folder } = self;
        let spawned = supervisor.spawn(order).await.and_then(|(mut child, leash)| {
            let pipes = child.stdout.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
            Ok((child, leash, pipes))
        });
        let (mut child, leash, (stdout, stderr)) = match spawned {
            Ok(spawned) => spawned,
            Err(error) => return Ending::NotStarted { cause: format!("cannot start Ansible: {error}") },
        };
        let (mut stdout, mut stderr) =
            (Lines::new(stdout, MAX_EVENT_BYTES), Lines::new(stderr, MAX_LINE_BYTES));
        let mut feeders = JoinSet::new();
        feeders.spawn(feed(folder.path().join(VARIABLES), extra_vars));

        let (mut halt, mut leash) = (pin!(halt), Some(leash));
        let (mut is_cleared, mut stopped_for, mut status) = (false, None, None);
        let (mut stdout_is_open, mut stderr_is_open, mut last_call) = (true, true, Instant::now());
        while status.is_none() || stdout_is_open || stderr_is_open {
            tokio::select! {
                // A secret is announced on stdout before stderr can show it.
                biased;
                ended = child.wait(), if status.is_none() => {
                    status = Some(ended.ok().and_then(|status| status.code()).unwrap_or(SIGNALLED));
                    last_call = Instant::now() + LINGER;
                }
                cause = &mut halt, if leash.is_some() && status.is_none() => (stopped_for, leash) = (Some(cause), None),
                line = stdout.next(), if stdout_is_open => match line.as_deref().map(parse) {
                    None => stdout_is_open = false,
                    Some(Err(text)) => transcript.overhear(text),
                    Some(Ok(Event::Inventory { groups, limit })) if leash.is_some() => {
                        match inventory::check(&job.scope, groups, &limit) {
                            Ok(()) => {
                                is_cleared = true;
                                transcript.begin();
                                feeders.spawn(feed(folder.path().join(VERDICT), b"go".into()));
                            }
                            Err(cause) => (stopped_for, leash) = (Some(cause), None),
                        }
                    }
                    Some(Ok(event)) => transcript.record(event),
                },
                line = stderr.next(), if stderr_is_open && (status.is_none() || Instant::now() < last_call + LINGER) => {
                    match line {
                        Some(line) => transcript.overhear(&line),
                        None => stderr_is_open = false,
                    }
                }
                () = sleep_until(last_call), if status.is_some() => break,
            }
        }
        ending(status.unwrap_or(SIGNALLED), is_cleared, stopped_for, transcript)
    }
}

/// An event, or else text that something printed.
fn parse(line: &str) -> Result<Event, &str> {
    let event = serde_json::from_str(line.strip_prefix(MARK).ok_or(line)?);
    Ok(event.unwrap_or_else(|_| Event::Fault { cause: "an event was too large, or malformed".into() }))
}

fn ending(code: i32, is_cleared: bool, stopped_for: Option<String>, transcript: &Transcript) -> Ending {
    let was_killed = code == INTERRUPTED || (SIGNALLED..=SIGNALLED + 64).contains(&code);
    let complaint = || transcript.complaint().unwrap_or_else(|| format!("it exited with status {code}"));
    match stopped_for {
        Some(cause) if !is_cleared => Ending::NotStarted { cause },
        None if !is_cleared => {
            let complaint = complaint();
            let cause = match complaint.contains("no hosts to target") {
                true => {
                    format!("the inventory has changed; {}. Ansible says: {complaint}", inventory::REMEDY)
                }
                false => format!("Ansible stopped: {complaint}"),
            };
            Ending::NotStarted { cause }
        }
        Some(cause) if was_killed || !transcript.has_ended() => Ending::CutShort { cause },
        _ if was_killed => Ending::CutShort { cause: "something outside Mnemose killed Ansible".into() },
        _ => match transcript.fault() {
            Some(fault) => Ending::CutShort { cause: format!("the executor lost track of Ansible: {fault}") },
            None => Ending::Exited { code, error: (!transcript.has_ended()).then(complaint) },
        },
    }
}

/// Writes to a named pipe once Ansible opens it. It is then removed, so a second reader fails, and does not hang.
async fn feed(path: PathBuf, content: Vec<u8>) -> io::Result<()> {
    loop {
        match pipe::OpenOptions::new().open_sender(&path) {
            Ok(mut pipe) => {
                fs::remove_file(&path)?;
                return pipe.write_all(&content).await;
            }
            Err(_) => sleep(Duration::from_millis(10)).await,
        }
    }
}

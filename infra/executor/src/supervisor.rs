//! Programs that cannot outlive the executor.
//!
//! Each runs under a small process of its own, which adopts whatever the program orphans and reads a
//! pipe from the executor. When that pipe closes, on purpose or because the executor was killed, it
//! ends them all.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, setsid, wait};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, Command};
use tokio::signal::unix::{SignalKind, signal};

/// How long a program has to end by itself, and then how long it is killed for.
const GRACE: Duration = Duration::from_secs(2);
/// As in a shell, a program that a signal ended has this status plus the signal's number.
pub(crate) const SIGNALLED: i32 = 128;
const NOT_FOUND: u8 = 127;

/// A command whose process calls [`supervise`].
pub struct Supervisor {
    program: PathBuf,
    arguments: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Order {
    program: OsString,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    folder: Option<OsString>,
    /// Removed once the program has ended.
    litter: Option<OsString>,
}

impl Order {
    pub fn new(program: impl AsRef<OsStr>, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().into()).collect();
        Self { program: program.as_ref().into(), arguments, ..Self::default() }
    }

    pub fn within(self, folder: &Path) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    pub fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn then_remove(self, litter: &Path) -> Self {
        Self { litter: Some(litter.into()), ..self }
    }
}

impl Supervisor {
    /// This same program, with the arguments that make it call [`supervise`].
    pub fn this_program(arguments: &[&str]) -> io::Result<Self> {
        // The link still works after an upgrade has replaced the file.
        let program =
            if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        Ok(Self { program, arguments: arguments.iter().map(|&argument| argument.into()).collect() })
    }

    /// The program runs for as long as the pipe is kept. It gets none of the control plane's credentials.
    pub(crate) async fn spawn(&self, order: Order) -> io::Result<(Child, ChildStdin)> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, _) in std::env::vars_os() {
            if ["MNEMOSE_", "CLOUDFLARE_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        let mut child = command.spawn()?;
        let mut leash = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        leash.write_all(format!("{}\n", serde_json::to_string(&order)?).as_bytes()).await?;
        Ok((child, leash))
    }

    /// What the program printed, or else what it said of its failure.
    pub(crate) async fn output(&self, order: Order) -> Result<Vec<u8>, String> {
        let (child, _leash) = self.spawn(order).await.map_err(|error| error.to_string())?;
        let output = child.wait_with_output().await.map_err(|error| error.to_string())?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(String::from_utf8_lossy(&output.stderr).trim().into()),
        }
    }
}

/// The whole life of a supervising process. It needs a Tokio runtime around it.
pub fn supervise() -> ExitCode {
    // Away from the terminal, no Ctrl-C reaches the program, and it can ask nobody for a password.
    let _ = setsid();
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
    // A signal to every `mnemose` is the executor's to act on.
    let _caught = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);

    let mut line = String::new();
    let order = io::stdin().read_line(&mut line).ok().and_then(|_| serde_json::from_str::<Order>(&line).ok());
    let Some(order) = order else { return ExitCode::FAILURE };
    let status = watch(&order).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "cannot run {}: {error}", order.program.display());
        NOT_FOUND
    });
    if let Some(litter) = &order.litter {
        let _ = std::fs::remove_dir_all(litter);
    }
    status.into()
}

fn watch(order: &Order) -> io::Result<u8> {
    let mut command = std::process::Command::new(&order.program);
    command.args(&order.arguments).envs(order.environment.iter().cloned()).stdin(Stdio::null());
    if let Some(folder) = &order.folder {
        command.current_dir(folder);
    }
    let program = Pid::from_child(&command.spawn()?);
    let (ended, ending) = mpsc::channel();
    let let_go = ended.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        let_go.send(Err(Signal::TERM.as_raw()))
    });
    thread::spawn(move || {
        loop {
            match wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) if pid == program => {
                    let _ = ended.send(status.exit_status().ok_or(status.terminating_signal().unwrap_or(1)));
                }
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(_) => return,
            }
        }
    });
    // What a program that came to its own end leaves running, it meant to.
    let status = ending.recv().map_err(io::Error::other)?.unwrap_or_else(|signal| {
        end_descendants();
        SIGNALLED + signal
    });
    Ok(u8::try_from(status).unwrap_or(u8::MAX))
}

/// SIGTERM comes first since `sudo` passes it on, to processes that this one may not signal.
fn end_descendants() {
    let started = Instant::now();
    descendants().into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM));
    loop {
        let left = descendants();
        if left.is_empty() || started.elapsed() > GRACE * 2 {
            return;
        }
        if started.elapsed() > GRACE {
            left.into_iter().for_each(|pid| _ = kill_process(pid, Signal::KILL));
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// Parents come before their children.
fn descendants() -> Vec<Pid> {
    let parentage = parentage();
    let mut family = vec![getpid().as_raw_nonzero().get()];
    let mut next = 0;
    while let Some(&parent) = family.get(next).filter(|_| next <= parentage.len()) {
        family.extend(parentage.iter().filter(|(_, of)| *of == parent).map(|(pid, _)| pid));
        next += 1;
    }
    family.into_iter().skip(1).filter_map(Pid::from_raw).collect()
}

/// Each process, with its parent.
#[cfg(target_os = "linux")]
fn parentage() -> Vec<(i32, i32)> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let parent =
            String::from_utf8_lossy(&stat).rsplit(')').next()?.split_whitespace().nth(1)?.parse().ok()?;
        Some((pid, parent))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn parentage() -> Vec<(i32, i32)> {
    let listing = std::process::Command::new("ps").args(["-Ao", "pid=,ppid="]).stdout(Stdio::piped()).spawn();
    let Ok(mut ps) = listing else { return Vec::new() };
    let text = ps.stdout.take().and_then(|stdout| io::read_to_string(stdout).ok()).unwrap_or_default();
    let read = |line: &str| {
        let (pid, parent) = line.trim().split_once(' ')?;
        Some((pid.parse().ok()?, parent.trim().parse().ok()?))
    };
    text.lines().filter_map(read).filter(|(pid, _)| u32::try_from(*pid) != Ok(ps.id())).collect()
}

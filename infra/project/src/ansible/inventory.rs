//! Reads a fleet with `ansible-inventory`. What that program says of a fault may quote a variable, so
//! none of it is passed on.

use std::{
    env,
    fs::{self, File},
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use mnemose_catalog::fleet::{Fleet, Server};
use mnemose_repository::servers_of;

use super::{Repository, config, repository::VARIABLE_FOLDERS};
use crate::folder::read_start;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_LISTING_BYTES: usize = 64 * 1024 * 1024;
const MAX_COMPLAINT_BYTES: usize = 64 * 1024;
pub(super) const VAULT_HEADER: &str = "$ANSIBLE_VAULT;";
const PASSWORD_VARIABLE: &str = "ANSIBLE_VAULT_PASSWORD_FILE";
/// These say where Ansible's own parts are. Any other would make this machine read another inventory.
const INHERITED: [&str; 3] = ["ANSIBLE_COLLECTIONS_PATH", "ANSIBLE_HOME", "ANSIBLE_LOCAL_TEMP"];
const SETTINGS: [(&str, &str); 11] = [
    ("ANSIBLE_ASK_VAULT_PASS", "false"),
    ("ANSIBLE_CACHE_PLUGIN", "memory"),
    ("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "true"),
    ("ANSIBLE_INVENTORY_CACHE", "false"),
    ("ANSIBLE_INVENTORY_EXPORT", "false"),
    ("ANSIBLE_INVENTORY_UNPARSED_FAILED", "true"),
    ("ANSIBLE_LOG_PATH", "/dev/null"),
    // Leaves out the plugin that would decrypt sops files.
    ("ANSIBLE_VARS_ENABLED", "host_group_vars"),
    ("ANSIBLE_VERBOSITY", "0"),
    ("LC_ALL", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

enum Outcome {
    Listed(Vec<u8>),
    /// With what it said, in lower case.
    Failed(String),
    TimedOut,
}

pub(super) fn read(repository: &Repository, fleet: &Fleet) -> Result<Vec<Server>, String> {
    let (sources, key) = match &fleet.inventory[..] {
        [] => (repository.config.paths("inventory"), "the inventory in ansible.cfg"),
        named => (named.iter().map(String::as_str).collect(), "inventory"),
    };
    if sources.is_empty() {
        return Err(
            "neither this fleet nor ansible.cfg names an inventory; add one, as in `inventory: [hosts.ini]`"
                .into(),
        );
    }
    let flags: Vec<_> = sources.iter().map(|source| format!("-i {source}")).collect();
    let see = format!("run `ansible-inventory {} --list` in the project", flags.join(" "));
    let sources = sources.iter().map(|source| repository.require(source)).collect::<Result<Vec<_>, _>>();
    let sources = sources.map_err(|cause| format!("{key}: {cause}"))?;

    let listing = match list(repository, &sources) {
        Ok(Outcome::Listed(listing)) if listing.len() <= MAX_LISTING_BYTES => Ok(listing),
        Ok(Outcome::Listed(_)) => Err(format!(
            "with its variables, the inventory is larger than the limit of {} MiB",
            MAX_LISTING_BYTES >> 20
        )),
        Ok(Outcome::Failed(said)) if needs_password(&said) => Err(format!(
            "the inventory itself is encrypted; set {PASSWORD_VARIABLE} to its password's file, or keep what is secret in group_vars"
        )),
        Ok(Outcome::Failed(said)) if said.contains("unknown plugin") => {
            Err(format!("the inventory needs a plugin that is not installed here; to see which, {see}"))
        }
        Ok(Outcome::Failed(_)) => Err(format!(
            "Ansible cannot read the inventory or its variables; to see why, {see}, and if that works, look for a file that it needs and git ignores"
        )),
        Ok(Outcome::TimedOut) => Err(format!(
            "the inventory took longer than the limit of {} seconds to read",
            TIME_LIMIT.as_secs()
        )),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            Err("a fleet is read with ansible-inventory, which is not on PATH; install ansible-core".into())
        }
        Err(cause) => Err(format!("cannot run ansible-inventory: {cause}")),
    }?;
    match servers_of(&fleet.name, &listing).map_err(|cause| cause.to_string())? {
        servers if servers.is_empty() => {
            Err(format!("the inventory has no hosts; to see what Ansible finds, {see}"))
        }
        servers => Ok(servers),
    }
}

/// Empties the copy's encrypted files of variables, so that every machine reads the same servers,
/// with the password or without. Only an inventory that is itself encrypted is given the real one.
fn list(repository: &Repository, sources: &[PathBuf]) -> io::Result<Outcome> {
    let copy = repository.snapshot.path();
    let holds_variables =
        |file: &&Path| file.iter().any(|part| VARIABLE_FOLDERS.iter().any(|name| part == *name));
    for file in repository.snapshot.files().filter(holds_variables).map(|file| copy.join(file)) {
        if read_start(&file, VAULT_HEADER.len()).is_ok_and(|start| start.starts_with(VAULT_HEADER.as_bytes()))
        {
            fs::write(file, "")?;
        }
    }
    let room = tempfile::tempdir()?;
    let stand_in = room.path().join("password");
    fs::write(&stand_in, "none")?;
    match (run(copy, sources, &stand_in, room.path())?, password(repository)) {
        (Outcome::Failed(said), Some(password)) if needs_password(&said) => {
            run(copy, sources, &password, room.path())
        }
        (outcome, _) => Ok(outcome),
    }
}

fn needs_password(said: &str) -> bool {
    said.contains("decrypt")
}

fn password(repository: &Repository) -> Option<PathBuf> {
    let configured = repository.config.paths("vault_password_file").into_iter().filter_map(|path| match path
        .strip_prefix("~/")
    {
        Some(rest) => Some(env::home_dir()?.join(rest)),
        None => Some(repository.root.join(path)),
    });
    let found = env::var_os(PASSWORD_VARIABLE)
        .map(PathBuf::from)
        .into_iter()
        .chain(configured)
        .find(|path| path.is_file());
    path::absolute(found?).ok()
}

fn run(copy: &Path, sources: &[PathBuf], password: &Path, room: &Path) -> io::Result<Outcome> {
    let (listing, complaint, mut settings) =
        (room.join("listing"), room.join("complaint"), copy.join(config::FILE));
    if !settings.is_file() {
        settings = room.join(config::FILE);
        fs::write(&settings, "")?;
    }
    let mut command = Command::new("ansible-inventory");
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("ANSIBLE_") && !INHERITED.contains(&name)) {
            command.env_remove(name);
        }
    }
    for source in sources {
        command.arg("-i").arg(source);
    }
    let mut child = command
        .arg("--list")
        .current_dir(copy)
        .envs(SETTINGS)
        .env("ANSIBLE_CONFIG", settings)
        .env(PASSWORD_VARIABLE, password)
        .env("ANSIBLE_VAULT_IDENTITY_LIST", format!("default@{}", password.display()))
        .stdin(Stdio::null())
        .stdout(File::create(&listing)?)
        .stderr(File::create(&complaint)?)
        .spawn()?;
    let start = Instant::now();
    loop {
        match child.try_wait()? {
            Some(status) if status.success() => {
                return read_start(&listing, MAX_LISTING_BYTES).map(Outcome::Listed);
            }
            Some(_) => {
                let said = read_start(&complaint, MAX_COMPLAINT_BYTES)?;
                return Ok(Outcome::Failed(String::from_utf8_lossy(&said).to_lowercase()));
            }
            None if start.elapsed() > TIME_LIMIT => {
                return child.kill().and_then(|()| child.wait()).map(|_| Outcome::TimedOut);
            }
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
}

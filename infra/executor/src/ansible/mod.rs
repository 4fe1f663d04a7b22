//! Running `ansible-playbook`, and making a report of what it did.

mod event;
mod fit;
mod inventory;
mod run;
mod transcript;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use run::Run;
pub use transcript::Transcript;

use crate::Error;
use crate::supervisor::{Order, Supervisor};

const PROGRAM: &str = "ansible-playbook";
const OLDEST: (u32, u32) = (2, 14);

pub struct Ansible {
    program: PathBuf,
    pub version: String,
}

impl Ansible {
    pub async fn find(supervisor: &Supervisor) -> Result<Self, Error> {
        let help =
            "install ansible-core 2.14 or later, as with `pipx install ansible-core`, and put it on PATH";
        let path = std::env::var_os("PATH").unwrap_or_default();
        let is_program = |path: &PathBuf| {
            path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let program = std::env::split_paths(&path).map(|folder| folder.join(PROGRAM)).find(is_program);
        let program = program.and_then(|program| std::path::absolute(program).ok());
        let program = program.ok_or_else(|| Error::new(format!("{PROGRAM} is not on PATH"), help))?;
        // Not where an `ansible.cfg` that nobody pinned may lie.
        let said = supervisor.output(Order::new(&program, ["--version"]).within(Path::new("/"))).await;
        let said = said.map_err(|cause| Error::new(format!("{} fails: {cause}", program.display()), help))?;
        match version(&String::from_utf8_lossy(&said)) {
            Some(version) => Ok(Self { program, version }),
            None => Err(Error::new(format!("{} is too old", program.display()), help)),
        }
    }
}

fn version(said: &str) -> Option<String> {
    let version = said.split_once("[core ")?.1.split_once(']')?.0;
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    ((numbers.next()??, numbers.next()??) >= OLDEST).then(|| version.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_ansible_is_refused() {
        assert_eq!(version("ansible-playbook [core 2.14.18]\n  config file = None").unwrap(), "2.14.18");
        assert_eq!(version("ansible-playbook [core 2.13.9]"), None);
        assert_eq!(version("ansible-playbook 2.9.27"), None);
    }
}

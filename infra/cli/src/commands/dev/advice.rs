//! The installer's remedies name commands that need a running Cloudflare, and a `dev` that fails takes
//! its own down with it.

use mnemose_installer::{Error, Problem};

use super::ENVIRONMENT;

/// Rewords each remedy in terms of `dev`, the command line that starts this one.
pub fn for_dev(error: Error, dev: &str) -> Error {
    let Error::Problems(problems) = error else { return error };
    let reword = |Problem { cause, remedy }| Problem { cause, remedy: reworded(&remedy, dev) };
    Error::Problems(problems.into_iter().map(reword).collect())
}

fn reworded(remedy: &str, dev: &str) -> String {
    const AFRESH: &str = "or start afresh with another --data-dir";
    let remedy = remedy.replace(&format!(" --env {ENVIRONMENT}"), "");
    if remedy.contains("`mnemose destroy") {
        format!("bring back a backup with `{dev} --restore FOLDER`, {AFRESH}")
    } else if remedy.contains("`mnemose restore") {
        format!("{}, {AFRESH}", remedy.replace("`mnemose restore", &format!("`{dev} --restore")))
    } else {
        remedy.replace("`mnemose install", &format!("`{dev}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remedy_names_only_what_works_with_dev_stopped() {
        let cases = [
            ("run `mnemose restore FOLDER --env dev` again", "run `DEV --restore FOLDER` again, or start"),
            (
                "run `mnemose destroy --env dev` again",
                "bring back a backup with `DEV --restore FOLDER`, or start",
            ),
            ("run `mnemose install --adopt`", "run `DEV --adopt`"),
        ];
        for (remedy, start) in cases {
            assert!(reworded(remedy, "DEV").starts_with(start), "{}", reworded(remedy, "DEV"));
        }
    }
}

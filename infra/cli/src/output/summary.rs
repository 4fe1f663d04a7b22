//! The last lines of an install.

use std::path::Path;

use console::style;
use mnemose_installer::Installed;
use mnemose_installer::report::{ExtensionStatus, Report};

use super::{count, one_line};

/// `login` is the file with which the suggested command signs in.
pub fn render(report: &Report, installed: &Installed, login: &Path, sign_in_code: Option<&str>) -> String {
    let headline = format!(
        "Mnemose {} is ready in {}: {}, {} passed.",
        report.version.as_deref().unwrap_or_default(),
        report.environment.as_deref().unwrap_or_default(),
        count(report.changes, "change"),
        count(report.checks.len(), "check"),
    );
    let mut text = format!("\n{}\n\n", style(headline).bold());
    if installed.root_token_is_unseen {
        let token = installed.root_token.expose();
        text.push_str(&format!(
            "The root token is shown only now. Keep it in a password manager:\n  {token}\n\n"
        ));
    }
    text.push_str(&format!(
        "  Console  {}\n  API      {}graphql\n\n",
        installed.console_url, installed.api_url
    ));
    for extension in report.extensions.iter().filter(|it| it.status != ExtensionStatus::Disabled) {
        let verdict = if extension.status == ExtensionStatus::Active { "is active" } else { "FAILED" };
        text.push_str(&format!("The extension {} {verdict}.\n", extension.name));
        for (name, value) in &extension.resources {
            text.push_str(&format!("  {}\n", one_line(&format!("{name}: {value}"))));
        }
        text.push('\n');
    }
    text.push_str(&match (installed.admins.as_slice(), sign_in_code) {
        (_, Some(code)) => format!(
            "This link signs you in to the console, once:\n  {}sign-in#code={code}\n\n",
            installed.console_url
        ),
        ([], None) => "Sign in to the console with the root token.\n\n".to_owned(),
        (admins, None) => {
            format!("Sign in to the console through Cloudflare Access, as {}.\n\n", admins.join(" or "))
        }
    });
    text.push_str(&format!("Try it:\n  {} run system.ping --wait --login {}", this_program(), quoted(login)));
    text
}

/// The short name only where a new shell would find this very program under it.
pub fn this_program() -> String {
    let Ok(program) = std::env::current_exe().and_then(std::fs::canonicalize) else {
        return "mnemose".into();
    };
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).find_map(|folder| folder.join("mnemose").canonicalize().ok());
    if found.as_ref() == Some(&program) { "mnemose".into() } else { quoted(&program) }
}

pub fn quoted(path: &Path) -> String {
    shell_word(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).display().to_string())
}

pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map(Into::into).unwrap_or_default()
}

//! Questions for the person at the terminal.

use std::io::IsTerminal;

use miette::{IntoDiagnostic, Result, miette};

pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Reads on another thread, so that Ctrl-C is still heard.
pub async fn line(question: &str) -> Result<String> {
    eprint!("{question} ");
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(std::io::stdin().lines().next().transpose()));
    let answer = receiver.await.into_diagnostic()?.into_diagnostic()?;
    Ok(answer.unwrap_or_default().trim().to_owned())
}

/// Anything but a yes is a no.
pub async fn confirm(question: &str) -> Result<()> {
    if !is_attended() {
        return Err(miette!(
            help = "pass --yes to go ahead",
            "there is no terminal to ask for confirmation on"
        ));
    }
    if yes_or_no(&format!("{question} [y/N]")).await? == Some(true) {
        Ok(())
    } else {
        Err(miette!("cancelled"))
    }
}

pub async fn yes_or_no(question: &str) -> Result<Option<bool>> {
    Ok(match line(question).await?.to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    })
}

pub fn secret(question: &str) -> Result<String> {
    dialoguer::Password::new().with_prompt(question).interact().into_diagnostic()
}

use std::process::ExitCode;

use miette::{Result, miette};

use super::target::{Target, shown};
use crate::output::{inert, print};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { target }: Arguments) -> Result<ExitCode> {
    let (installer, key) = shown(async |recorder, _| {
        let reading = target.preflight(recorder, async |installer, footing| {
            installer.extension_note(&footing.snapshot.state, "tailscale", "authKey")
        });
        reading.await
    })
    .await?;
    let name = &installer.environment;
    let help = format!("run `mnemose install --env {name} -c enableTailscale=true`");
    print(inert(&key.ok_or_else(|| miette!(help = help, "{name} has no Tailscale auth key"))?));
    Ok(ExitCode::SUCCESS)
}

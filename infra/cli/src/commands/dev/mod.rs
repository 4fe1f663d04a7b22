//! `mnemose dev`: the harness, and an ordinary install into it.

mod advice;
mod data_dir;
mod demo;
mod harness;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;

pub use data_dir::DataDir;
use harness::Harness;
use miette::{Result, WrapErr, miette};
use mnemose_installer::blueprint::Site;
use mnemose_installer::preflight::{self, Connection, Invocation};
use mnemose_installer::report::Recorder;
use mnemose_installer::runtime::{Runtime, distribution};
use mnemose_installer::state::Passphrase;
use mnemose_installer::{Backup, Error, InstallOptions, Installed, Installer, RootToken};
use serde_json::{Value, json};

use super::install::conclude;
use super::restore::{self, Losses};
use super::target::{REPORT, Source, reported, unless_failed};
use super::wishes::Overrides;
use crate::api::Api;
use crate::files::WORK_DIR;
use crate::login::Login;
use crate::output::error::NothingChanged;
use crate::output::summary::{quoted, this_program};
use crate::signals::{interruptible, stop_requested};

const ENVIRONMENT: &str = "dev";
const DEMO_DIR: &str = ".mnemose-demo";

#[derive(clap::Args)]
pub struct Arguments {
    /// The gateway's port on this machine; 0 takes any that is free
    #[arg(long, default_value_t = 8787)]
    port: u16,
    /// Where the local Cloudflare keeps its data
    #[arg(long, value_name = "FOLDER", default_value = WORK_DIR, default_value_if("demo", "true", DEMO_DIR))]
    data_dir: PathBuf,
    /// Run the example project, in a data folder of its own, so that there is something to look at
    #[arg(long, conflicts_with = "restore")]
    demo: bool,
    /// Stop once the install is verified
    #[arg(long)]
    once: bool,
    /// Accept executors, although whoever can read dev.json can then command them
    #[arg(long)]
    allow_executors: bool,
    /// First replace the data with that of this backup
    #[arg(long, value_name = "FOLDER")]
    restore: Option<PathBuf>,
    /// An extension's setting; only with one does `dev` use your credentials for other clouds
    #[arg(short = 'c', value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Switch an extension off without calling its cloud, and leave what it made there
    #[arg(long = "forget-extension", value_name = "NAME")]
    forgotten: Vec<String>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    losses: Losses,
    #[command(flatten)]
    source: Source,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let (runtime, data_dir, port) = prepare(&arguments).await.wrap_err(NothingChanged)?;
    let site = Site::on_workers_dev(&ENVIRONMENT.parse()?, harness::SUBDOMAIN);
    let mut harness = Harness::start(&runtime, &data_dir, &site.api_host, port)?;
    let outcome = serve(&arguments, &runtime, &data_dir, &mut harness).await;
    harness.stop().await;
    outcome.map(|()| ExitCode::SUCCESS)
}

/// The folder is claimed before the port is tried, since a second `dev` would find both in use, but
/// it is created only afterwards.
async fn prepare(arguments: &Arguments) -> Result<(Runtime, DataDir, u16)> {
    let runtime = Runtime::find(&distribution()?).map_err(Error::Problems)?;
    let existing =
        if arguments.data_dir.exists() { Some(DataDir::claim(&arguments.data_dir).await?) } else { None };
    let free =
        TcpListener::bind((Ipv4Addr::LOCALHOST, arguments.port)).and_then(|listener| listener.local_addr());
    let free = free.map_err(|error| {
        let help = "stop the program that holds it, or choose another with --port";
        miette!(help = help, "cannot listen on port {}: {error}", arguments.port)
    })?;
    let data_dir = match existing {
        Some(data_dir) => data_dir,
        None => DataDir::claim(&arguments.data_dir).await?,
    };
    if arguments.demo {
        data_dir.reserve_for_demo()?;
    }
    Ok((runtime, data_dir, free.port()))
}

async fn serve(
    arguments: &Arguments,
    runtime: &Runtime,
    data_dir: &DataDir,
    harness: &mut Harness,
) -> Result<()> {
    data_dir.withdraw_login()?;
    let account = interruptible(harness.ready()).await?;
    // Only these variables reach the installer, so the user's real credentials cannot.
    let variables = [
        ("CLOUDFLARE_API_BASE_URL", account.api_base_url),
        ("CLOUDFLARE_API_TOKEN", account.api_token),
        ("CLOUDFLARE_ACCOUNT_ID", account.account_id),
        ("MNEMOSE_ORIGIN_RESOLVER", account.origin_resolver),
        ("MNEMOSE_ENV", ENVIRONMENT.to_owned()),
        ("PULUMI_BACKEND_URL", data_dir.state_url()?),
        ("PULUMI_CONFIG_PASSPHRASE", data_dir.passphrase()?),
    ];
    let variables: BTreeMap<_, _> = variables.map(|(name, value)| (name.to_owned(), value)).into();

    let ((installer, installed), report) = reported(&data_dir.path().join(REPORT), async |recorder, _| {
        let mut variables = variables.clone();
        let name = Passphrase::BACKUP_VARIABLE;
        variables.extend(
            std::env::var(name).ok().filter(|text| !text.is_empty()).map(|text| (name.to_owned(), text)),
        );
        let mut invocation =
            arguments.source.invocation(variables.into(), data_dir.path(), data_dir.path().join("backups"));
        invocation.settings.assignments.clone_from(&arguments.settings);
        invocation.requested.forgotten.clone_from(&arguments.forgotten);
        let dev = format!(
            "{} dev --port {} --data-dir {}",
            this_program(),
            arguments.port,
            quoted(data_dir.path())
        );
        Ok(install(arguments, invocation, recorder).await.map_err(|error| advice::for_dev(error, &dev))?)
    })
    .await?;

    let root = || Api::new(installed.api_url.as_str(), installed.root_token.expose());
    let _shop = match arguments.demo {
        true => Some(interruptible(demo::fill(runtime, root()?)).await.wrap_err("cannot fill the demo")?),
        false => None,
    };
    // The link is a convenience, which the limit on sign-ins may withhold.
    let code = match arguments.once {
        true => None,
        false => root()?.call("mutation { createSignInCode }", json!({})).await.ok(),
    };

    let stop = stop_requested()?;
    if arguments.restore.is_some() {
        restore::advise(|command| {
            format!("{} {command} --login {}", this_program(), quoted(&data_dir.login_path()))
        });
    }
    conclude(&installer, &installed, &report, &data_dir.login_path(), code.as_ref().and_then(Value::as_str))
        .await?;
    drop(installer);
    // Last, since others wait for this file and then expect the lock to be free.
    Login::new(&installed.api_url, &installed.root_token).with_env(variables).save(&data_dir.login_path())?;
    match unless_failed(&installed.extension_failures) {
        outcome if arguments.once => return outcome,
        Err(failures) => crate::output::error::show(&failures),
        Ok(()) => {}
    }
    tokio::select! {
        () = stop => Ok(()),
        error = harness.ended() => Err(error),
    }
}

/// A restore takes none of the backup's choices, since `dev` is always `solo` on its own port.
async fn install(
    arguments: &Arguments,
    invocation: Invocation,
    recorder: &Recorder<'_>,
) -> Result<(Installer, Installed), Error> {
    // Whoever can read the data folder is root, so dev.json always holds a token that works.
    let options = arguments.overrides.options(RootToken::ReplaceIfRevoked);
    let options = InstallOptions { skips_extensions: arguments.settings.is_empty(), ..options };
    let survey = async {
        let Connection { installer, token, mut requested } = preflight::connect(invocation).await?;
        requested.refuses_executors = Some(!arguments.allow_executors);
        let footing = installer.survey(&token, &requested, async || Vec::new(), recorder).await?;
        Ok::<_, Error>((installer, footing))
    };
    if let Some(folder) = &arguments.restore {
        let proposing = async {
            let (installer, footing) = survey.await?;
            let restoration = installer
                .propose_restore(footing, options, arguments.losses.options(), Backup::open(folder)?)
                .await?;
            Ok::<_, Error>((installer, restoration))
        };
        let (installer, restoration) = recorder.phase("preflight", proposing).await?;
        let installed = installer.restore(&restoration, recorder).await?;
        return Ok((installer, installed));
    }
    let proposing = async {
        let (installer, footing) = survey.await?;
        let proposal = installer.propose(footing, options).await?;
        Ok::<_, Error>((installer, proposal))
    };
    let (installer, proposal) = recorder.phase("preflight", proposing).await?;
    let installed = installer.install(&proposal, recorder).await?;
    Ok((installer, installed))
}

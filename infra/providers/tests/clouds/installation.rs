//! The installer, as a provider sees it.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    sync::LazyLock,
    time::Duration,
};

use async_trait::async_trait;
use mnemose_providers::{
    Baseline, Change, Config, Context, Failure, Goal, Internet, Notes, Provider, Request, Response, Result,
    Wire, converge,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The call takes effect, its reply is lost, and the run goes on.
    ReplyLost,
    /// The run ends just before the call.
    Killed,
}

pub struct Installation {
    pub config: Config,
    pub baseline: Baseline,
    pub adopt: bool,
    pub notes: RefCell<BTreeMap<String, String>>,
    /// To the cloud, and to the state.
    pub calls: Cell<usize>,
    pub fault: Cell<Option<(usize, Fault)>>,
    /// Unlike `CLIENT`, it keeps its connections, which must not outlive one test's runtime.
    internet: Internet,
}

pub static CLIENT: LazyLock<reqwest::Client> =
    LazyLock::new(|| client().pool_max_idle_per_host(0).build().unwrap());

fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none())
}

impl Installation {
    pub fn new(settings: &[(&str, &str)]) -> Self {
        Self {
            config: Config(settings.iter().map(|&(name, value)| (name.into(), value.into())).collect()),
            baseline: Baseline { account_id: "0f".repeat(16), issuer: "https://api.example.com".into() },
            adopt: false,
            notes: RefCell::default(),
            calls: Cell::new(0),
            fault: Cell::new(None),
            internet: Internet(client().build().unwrap()),
        }
    }

    pub fn context(&self) -> Context<'_> {
        let Self { config, baseline, adopt, .. } = self;
        Context { environment: "staging", config, baseline, adopt: *adopt, notes: self, wire: self }
    }

    pub async fn plan(&self, provider: &dyn Provider, goal: Goal) -> Result<Vec<Change>> {
        provider.plan(&self.context(), goal).await
    }

    /// Gives the changes that it made.
    pub async fn reach(&self, provider: &dyn Provider, goal: Goal) -> Result<Vec<Change>> {
        let changes = self.plan(provider, goal).await?;
        converge(provider, &self.context(), &changes, |_| ()).await.map(|()| changes)
    }

    async fn call<T>(&self, effect: impl Future<Output = T>) -> std::result::Result<T, String> {
        let call = self.calls.replace(self.calls.get() + 1);
        match self.fault.get() {
            Some((first, Fault::Killed)) if call >= first => {}
            Some((only, Fault::ReplyLost)) if call == only => drop(effect.await),
            _ => return Ok(effect.await),
        }
        Err("injected fault".into())
    }
}

#[async_trait(?Send)]
impl Wire for Installation {
    async fn send(&self, request: Request) -> std::result::Result<Response, String> {
        assert_eq!(request.uri().host(), Some("127.0.0.1"));
        self.call(self.internet.send(request)).await?
    }

    async fn pause(&self, _: Duration) {}
}

#[async_trait(?Send)]
impl Notes for Installation {
    fn get(&self, name: &str) -> Option<String> {
        self.notes.borrow().get(name).cloned()
    }

    async fn set(&self, name: &str, value: Option<&str>) -> Result<()> {
        let write = async {
            match value {
                Some(value) => self.notes.borrow_mut().insert(name.into(), value.into()),
                None => self.notes.borrow_mut().remove(name),
            }
        };
        self.call(write).await.map(drop).map_err(|cause| Failure::new(cause, "try again"))
    }
}

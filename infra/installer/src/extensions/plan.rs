//! Decides what becomes of each extension, and has those that take part make their plans.

use futures::future::join_all;
use mnemose_providers::{Baseline, Config, Failure, Goal, Provider, Setting};
use mnemose_store::Database;
use tokio::time::Instant;

use super::{Agenda, Course, Item, Vault, Work, blame, registration};
use crate::database::RestDatabase;
use crate::preflight::Footing;
use crate::settings::Choices;
use crate::state::{Holdings, State};
use crate::{Error, Installer, Problem, Proposal, Result};

impl Agenda {
    /// For a proposal whose extensions have yet to be planned.
    pub fn empty() -> Self {
        let baseline = Baseline { account_id: String::new(), issuer: String::new() };
        Self { baseline, adopt: false, holdings: Holdings::default(), vault: None, items: Vec::new() }
    }
}

impl Installer {
    /// Switches off those that are to be forgotten, and checks the settings of those that are on.
    pub(crate) fn choose_extensions(&self, footing: &mut Footing) -> Result<()> {
        let Footing { choices, requested, .. } = footing;
        let mut problems = self.unknown_extensions(&requested.forgotten);
        for provider in self.providers.iter().map(Box::as_ref) {
            let (name, config) = (provider.name(), config_of(provider, choices));
            let switch = provider.settings().first().map_or("", Setting::name);
            if !requested.forgotten.iter().any(|forgotten| forgotten == name) {
                let is_on = provider.is_enabled(&config);
                let found = is_on.then(|| provider.check(&config));
                problems
                    .extend(found.into_iter().flatten().map(|failure| blame(name, Course::Idle, failure)));
            } else if provider.is_enabled(&Config(requested.extensions.clone())) {
                problems.push(Problem::new(
                    format!("this run would both forget the extension {name} and switch it on"),
                    format!("set {switch} to false, in the config file or with -c"),
                ));
            } else {
                choices.extensions.remove(switch);
            }
        }
        Error::unless_empty(problems)
    }

    pub(crate) fn extensions_that_are_off(&self, choices: &Choices) -> Vec<&'static str> {
        let config = Config(choices.extensions.clone());
        self.providers.iter().filter(|provider| !provider.is_enabled(&config)).map(|it| it.name()).collect()
    }

    /// Adds the extensions' changes to the end of the plan.
    pub(crate) async fn plan_extensions(&self, proposal: &mut Proposal, forgotten: &[String]) -> Result<()> {
        let (state, choices) = (&proposal.snapshot.state, &proposal.blueprint.choices);
        let issuer =
            self.edge.origin(&proposal.blueprint.site.api_host).await?.origin().ascii_serialization();
        let id = proposal.inventory.id_of(&self.environment.database()).ok();
        let database = id
            .filter(|_| proposal.contents.seeded.is_some())
            .map(|id| RestDatabase { account: &self.account, id });
        let database = database.as_ref().map(|database| database as &dyn Database);

        let courses = self.providers.iter().map(|provider| {
            let config = config_of(provider.as_ref(), choices);
            let course = match farewell(provider.name(), state, forgotten) {
                _ if provider.is_enabled(&config) => (Course::Reach(Goal::Present), config),
                farewell => farewell,
            };
            match course {
                (Course::Reach(_), config) if proposal.options.skips_extensions => (Course::Skipped, config),
                course => course,
            }
        });
        let agenda = self.draw_up(courses.collect(), state, issuer, proposal.options.adopt, database).await?;
        if proposal.options.adopt && !proposal.has_state() && !proposal.options.skips_extensions {
            require_none_left_out(&agenda, database).await?;
        }
        proposal.plan.changes.extend(agenda.changes());
        proposal.extensions = agenda;
        Ok(())
    }

    /// The registrations are left to go with the database.
    pub(crate) async fn plan_extensions_away(&self, state: &State, forgotten: &[String]) -> Result<Agenda> {
        Error::unless_empty(self.unknown_extensions(forgotten))?;
        let courses = self.providers.iter().map(|provider| farewell(provider.name(), state, forgotten));
        self.draw_up(courses.collect(), state, String::new(), false, None).await
    }

    async fn draw_up(
        &self,
        courses: Vec<(Course, Config)>,
        state: &State,
        issuer: String,
        adopt: bool,
        database: Option<&dyn Database>,
    ) -> Result<Agenda> {
        let holdings = state.extensions.clone();
        if let Some(name) = holdings.by_name.keys().find(|name| !self.has_provider(name)) {
            let cause =
                format!("this environment has the extension {name}, which this program does not know");
            return Err(Problem::new(cause, "use the newer `mnemose` that installed it").into());
        }
        let calls_any = courses.iter().any(|(course, _)| matches!(course, Course::Reach(_)));
        let opened = if calls_any { Vault::open(&holdings, &self.passphrase) } else { Ok(None) };
        let (vault, locked_out) = match opened {
            Ok(Some(vault)) => (Some(vault), None),
            Err(failure) if !adopt => (None, Some(failure)),
            _ => (calls_any.then(Vault::generate).transpose()?, None),
        };
        let baseline = Baseline { account_id: self.account.id().to_owned(), issuer };
        let agenda = Agenda { baseline, adopt, holdings, vault, items: Vec::new() };

        let items = self.providers.iter().zip(courses).map(async |(provider, (course, config))| {
            let (name, started) = (provider.name(), Instant::now());
            let planned = match (course, &locked_out) {
                (Course::Reach(_), Some(failure)) => Err(failure.clone()),
                _ => self.plan_one(&agenda, provider.as_ref(), course, &config, database).await,
            };
            let planned = planned.map_err(|failure| blame(name, course, failure));
            Item { name, course, config, planned, took: started.elapsed() }
        });
        let items = join_all(items).await;
        Ok(Agenda { items, ..agenda })
    }

    async fn plan_one(
        &self,
        agenda: &Agenda,
        provider: &dyn Provider,
        course: Course,
        config: &Config,
        database: Option<&dyn Database>,
    ) -> Result<Work, Failure> {
        let (name, mut work) = (provider.name(), Work::default());
        match (course, &agenda.vault) {
            (Course::Reach(goal), Some(vault)) => {
                let notes = vault.notebook(&agenda.holdings, name, None)?;
                let context = self.context(agenda, config, &notes);
                work.changes = provider.plan(&context, goal).await?;
                if goal == Goal::Present {
                    work.outputs = provider.outputs(&context).await?;
                }
            }
            (Course::Forgotten, _) => {}
            _ => return Ok(work),
        }
        let found = registration::observe(database, name).await?;
        work.registration = registration::plan(name, &found, work.outputs.registration.as_ref())?;
        Ok(work)
    }

    fn has_provider(&self, name: &str) -> bool {
        self.providers.iter().any(|provider| provider.name() == name)
    }

    fn unknown_extensions(&self, names: &[String]) -> Vec<Problem> {
        let known: Vec<_> = self.providers.iter().map(|provider| provider.name()).collect();
        let problem = |name| {
            Problem::new(format!("there is no extension {name:?}"), format!("use {}", known.join(", ")))
        };
        names.iter().filter(|name| !self.has_provider(name)).map(problem).collect()
    }
}

/// The course of one that is not to be there.
fn farewell(name: &str, state: &State, forgotten: &[String]) -> (Course, Config) {
    match state.extensions.by_name.get(name) {
        _ if forgotten.iter().any(|forgotten| forgotten == name) => (Course::Forgotten, Config::default()),
        Some(holding) => (Course::Reach(Goal::Absent), holding.config.clone()),
        None => (Course::Idle, Config::default()),
    }
}

fn config_of(provider: &dyn Provider, choices: &Choices) -> Config {
    let mut all = choices.extensions.clone();
    all.retain(|name, _| provider.settings().iter().any(|setting| setting.name() == name));
    Config(all)
}

/// With the state lost, a run that merely leaves an extension out would hide it from `destroy`.
async fn require_none_left_out(agenda: &Agenda, database: Option<&dyn Database>) -> Result<()> {
    let (Some(database), mut problems) = (database, Vec::new()) else { return Ok(()) };
    for Item { name, .. } in agenda.items.iter().filter(|item| item.course == Course::Idle) {
        if mnemose_store::registration::observe(database, name).await?.delegation.is_some() {
            problems.push(Problem::new(
                format!("this install has the extension {name}, and this run leaves it out"),
                format!("switch it on with its settings, or pass --forget-extension {name}"),
            ));
        }
    }
    Error::unless_empty(problems)
}

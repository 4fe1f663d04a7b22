//! A provider whose cloud is one role, held in memory.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use mnemose_providers::{
    Change, Config, Context, Failure, Fields, Goal, Outputs, Provider, Registration, Request, Response,
    Result, Setting, Wire, fields,
};

pub const SECRET: &str = "the-noted-secret";

#[derive(Clone)]
pub struct Fake {
    name: &'static str,
    settings: &'static [Setting],
    pub cloud: Rc<RefCell<OtherCloud>>,
}

#[derive(Clone, Default)]
pub struct OtherCloud {
    pub role: Option<Fields>,
    pub calls: usize,
    /// The call that it refuses.
    pub refuses: Option<&'static str>,
}

pub struct NoWire;

impl Fake {
    pub fn pair() -> Vec<Self> {
        let fake = |name, settings| Self { name, settings, cloud: Rc::default() };
        vec![
            fake("red", &[Setting::Switch("enableRed"), Setting::Text("redProject")]),
            fake("blue", &[Setting::Switch("enableBlue"), Setting::Text("blueProject")]),
        ]
    }

    /// With a cloud of its own.
    pub fn copy(&self) -> Self {
        Self { cloud: Rc::new(self.cloud.as_ref().clone()), ..self.clone() }
    }

    pub fn has_role(&self) -> bool {
        self.cloud.borrow().role.is_some()
    }

    /// Gives the project.
    fn call(&self, context: &Context<'_>, call: &str) -> Result<String> {
        let mut cloud = self.cloud.borrow_mut();
        cloud.calls += 1;
        let project = context.config.text(&self.settings[1]).unwrap();
        if context.notes.get("place").is_some_and(|place| place != project) {
            return Err(Failure::new("it was installed in another project", "name that one"));
        }
        if cloud.refuses == Some(call) {
            return Err(Failure::new(format!("{call} is denied"), "grant it"));
        }
        Ok(project.into())
    }
}

#[async_trait(?Send)]
impl Provider for Fake {
    fn name(&self) -> &'static str {
        self.name
    }

    fn settings(&self) -> &'static [Setting] {
        self.settings
    }

    fn check(&self, config: &Config) -> Vec<Failure> {
        let missing = config.text(&self.settings[1]).is_none();
        missing.then(|| Failure::new("it needs a project", "name one")).into_iter().collect()
    }

    async fn plan(&self, context: &Context<'_>, goal: Goal) -> Result<Vec<Change>> {
        self.call(context, "plan")?;
        let wanted = (goal == Goal::Present).then(|| fields([("issuer", &context.baseline.issuer)]));
        Ok(Change::between("role", self.name, self.cloud.borrow().role.clone(), wanted).into_iter().collect())
    }

    async fn apply(&self, context: &Context<'_>, change: &Change) -> Result<()> {
        context.notes.set("place", Some(&self.call(context, "apply")?)).await?;
        context.notes.set("secret", Some(SECRET)).await?;
        self.cloud.borrow_mut().role = Some(change.to.clone());
        Ok(())
    }

    async fn destroy(&self, context: &Context<'_>, _: &Change) -> Result<()> {
        self.call(context, "destroy")?;
        self.cloud.borrow_mut().role = None;
        Ok(())
    }

    async fn outputs(&self, context: &Context<'_>) -> Result<Outputs> {
        let (project_id, act_as) = (self.call(context, "outputs")?, format!("role/{}", self.name));
        Ok(Outputs {
            resources: fields([("role", &act_as)]),
            registration: Some(Registration {
                title: self.name,
                project_id,
                act_as,
                identity_provider: None,
            }),
        })
    }
}

#[async_trait(?Send)]
impl Wire for NoWire {
    async fn send(&self, _: Request) -> std::result::Result<Response, String> {
        Err("these providers have no network".into())
    }

    async fn pause(&self, _: Duration) {}
}

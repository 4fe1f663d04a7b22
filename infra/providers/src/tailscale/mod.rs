//! Tailscale: a tag for executors, and an auth key with which one joins the tailnet.

mod access;
mod client;
mod key;
mod plan;
mod policy;

use std::cell::{OnceCell, RefCell};

use async_trait::async_trait;

use self::{
    access::{Access, Variables},
    client::Client,
    key::Wanted,
    plan::Live,
    policy::Tag,
};
use crate::{Action, Change, Config, Context, Failure, Goal, Outputs, Provider, Result, Setting};

const TAILNET: Setting = Setting::Text("tailscaleTailnet");
const KEY_DAYS: Setting = Setting::Text("tailscaleKeyDays");
/// Stands for whichever tailnet the credentials belong to.
const OWN_TAILNET: &str = "-";

const KEY_NOTE: &str = "authKey";
const TAILNET_NOTE: &str = "tailnet";
/// Set while the tailnet holds something of ours. No call tells which tailnet `-` is, so it is known by that.
const PRESENCE_NOTE: &str = "present";

pub struct Tailscale {
    variables: Box<Variables>,
    access: OnceCell<Result<Access>>,
    token: RefCell<Option<String>>,
}

impl Tailscale {
    /// `variables` looks up an environment variable.
    pub fn new(variables: impl Fn(&str) -> Option<String> + 'static) -> Self {
        Self { variables: Box::new(variables), access: OnceCell::new(), token: RefCell::default() }
    }

    fn tailnet(&self, context: &Context<'_>) -> Result<String> {
        let given =
            context.config.text(&TAILNET).map(String::from).or_else(|| access::tailnet(&*self.variables));
        let named = |name: Option<String>| name.filter(|name| name != OWN_TAILNET);
        match (named(context.notes.get(TAILNET_NOTE)), named(given)) {
            (Some(noted), Some(given)) if noted != given => Err(Failure::new(
                format!("this environment was set up in the tailnet {noted:?}, not {given:?}"),
                format!(
                    "set {} back to {noted:?}; to move, first switch Tailscale off there",
                    TAILNET.name()
                ),
            )),
            (noted, given) => Ok(noted.or(given).unwrap_or_else(|| OWN_TAILNET.into())),
        }
    }

    fn client<'a>(&'a self, context: &Context<'a>) -> Result<Client<'a>> {
        let access =
            self.access.get_or_init(|| Access::find(&*self.variables)).as_ref().map_err(Clone::clone)?;
        Ok(Client { wire: context.wire, access, token: &self.token, tailnet: self.tailnet(context)? })
    }
}

#[async_trait(?Send)]
impl Provider for Tailscale {
    fn name(&self) -> &'static str {
        "tailscale"
    }

    fn settings(&self) -> &'static [Setting] {
        &[Setting::Switch("enableTailscale"), TAILNET, KEY_DAYS]
    }

    fn check(&self, config: &Config) -> Vec<Failure> {
        key_days(config).err().into_iter().collect()
    }

    async fn plan(&self, context: &Context<'_>, goal: Goal) -> Result<Vec<Change>> {
        let (client, tag) = (self.client(context)?, tag(context));
        let live = survey(&client, context, &tag).await?;
        match goal {
            Goal::Present => {
                live.to_present(&tag, &Wanted::new(&tag.name, key_days(context.config)?), context.adopt)
            }
            Goal::Absent => Ok(live.to_absent(&tag)),
        }
    }

    async fn apply(&self, context: &Context<'_>, change: &Change) -> Result<()> {
        let (client, tag) = (self.client(context)?, tag(context));
        context.note(TAILNET_NOTE, Some(&client.tailnet)).await?;
        if change.kind == plan::TAG {
            client.edit_policy(|text| tag.put(text, change.action == Action::Adopt)).await?;
            return context.note(PRESENCE_NOTE, Some("true")).await;
        }
        context.note(PRESENCE_NOTE, Some("true")).await?;
        // After a crash at any point, the key that is not in the note is a stray, which the next plan revokes.
        let request = Wanted::new(&tag.name, key_days(context.config)?).request(&key::description(context));
        context.note(KEY_NOTE, Some(&client.create_key(&tag.name, &request).await?)).await?;
        if change.action == Action::Update {
            client.revoke_key(&change.name).await?;
        }
        Ok(())
    }

    async fn destroy(&self, context: &Context<'_>, change: &Change) -> Result<()> {
        let (client, tag) = (self.client(context)?, tag(context));
        // Presence is given up before the last of ours goes, or a crash would make this look like another tailnet.
        let policy = client.policy().await?;
        if !tag.find(&policy)?.is_some_and(|entry| entry.is_ours) {
            context.note(PRESENCE_NOTE, None).await?;
        }
        if change.kind == plan::TAG {
            tag.remove(&policy)?;
            context.note(PRESENCE_NOTE, None).await?;
            return client.edit_policy(|text| tag.remove(text)).await;
        }
        if held_id(context).as_ref() == Some(&change.name) {
            context.note(KEY_NOTE, None).await?;
        }
        client.revoke_key(&change.name).await
    }

    async fn outputs(&self, context: &Context<'_>) -> Result<Outputs> {
        let resources = [("tailnet".into(), self.tailnet(context)?), ("tag".into(), tag(context).name)];
        Ok(Outputs { resources: resources.into(), registration: None })
    }
}

async fn survey(client: &Client<'_>, context: &Context<'_>, tag: &Tag) -> Result<Live> {
    let (held_id, description) = (held_id(context), key::description(context));
    let mut live = Live { entry: tag.find(&client.policy().await?)?, held: None, strays: vec![] };
    for key in client.keys().await? {
        if Some(&key.id) == held_id.as_ref() {
            live.held = Some(key);
        } else if key.description == description {
            live.strays.push(key);
        }
    }

    let is_unnamed = context.notes.get(TAILNET_NOTE).as_deref() == Some(OWN_TAILNET);
    if live.has_ours() || !is_unnamed || context.notes.get(PRESENCE_NOTE).is_none() {
        return Ok(live);
    }
    match held_id {
        Some(id) if client.key(&id).await?.is_some() => Ok(live),
        _ => Err(Failure::new(
            format!(
                "the credential in {} seems to be for another tailnet: it has neither this environment's tag nor its key",
                client.access.source
            ),
            format!("use one for the first tailnet; if this is it, put `{}` back in tagOwners", tag.member()),
        )),
    }
}

fn tag(context: &Context<'_>) -> Tag {
    Tag { name: format!("tag:mnemose-{}-executor", context.environment), mark: context.mark() }
}

fn held_id(context: &Context<'_>) -> Option<String> {
    key::id_in(&context.notes.get(KEY_NOTE)?).map(String::from)
}

fn key_days(config: &Config) -> Result<i64> {
    let text = config.text(&KEY_DAYS).unwrap_or("7");
    text.parse().ok().filter(|days| (1..=90).contains(days)).ok_or_else(|| {
        Failure::new(format!("{} cannot be {text:?}", KEY_DAYS.name()), "give a whole number from 1 to 90")
    })
}

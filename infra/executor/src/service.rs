//! The executor's life: enrol, claim jobs while there is room, and leave.

use std::sync::Arc;
use std::time::Duration;

use mnemose_domain::executor::{Answer, Call, Enrolment, Job};
use mnemose_domain::id::AttemptId;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::ansible::Ansible;
use crate::gateway::{Backoff, Failure, Gateway};
use crate::journal::Journal;
use crate::source::Repository;
use crate::state::State;
use crate::supervisor::Supervisor;
use crate::{Error, Settings, attempt};

const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const SHORTEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mood {
    Serving,
    /// No more jobs are claimed.
    Finishing,
    /// Those under way are cut short.
    Aborting,
}

/// What all jobs share.
pub struct Executor {
    pub gateway: Gateway,
    pub state: State,
    pub journal: Journal,
    pub repository: Repository,
    pub ansible: Ansible,
    pub supervisor: Supervisor,
    pub note: fn(&str),
    mood: watch::Sender<Mood>,
}

/// Runs until it is asked to stop or its token is refused. Either way, its jobs end first.
pub async fn serve(settings: Settings) -> Result<(), Error> {
    let Settings { gateway, token, source, state_dir, jobs, supervisor, note } = settings;
    let gateway = Gateway::new(gateway, token)?;
    let state = State::claim(&state_dir)?;
    let executor = Arc::new(Executor {
        gateway,
        journal: Journal(state.journal()),
        repository: Repository::new(source, &state, &supervisor).await?,
        ansible: Ansible::find(&supervisor).await?,
        state,
        supervisor,
        note,
        mood: watch::Sender::new(Mood::Serving),
    });
    let left_over = executor.journal.entries()?;
    follow_signals(&executor)?;
    let name = tokio::select! {
        name = executor.enrol() => name?,
        () = executor.reaches(Mood::Finishing) => return Ok(()),
    };
    note(&format!("The executor {name} is online, with ansible-core {}.", executor.ansible.version));

    let mut attempts = JoinSet::new();
    for entry in left_over {
        attempts.spawn(attempt::resume(executor.clone(), entry));
    }
    let outcome = loop {
        while attempts.try_join_next().is_some() {}
        if attempts.len() >= jobs {
            attempts.join_next().await;
            continue;
        }
        match executor.next_job().await {
            Ok(Some(job)) => drop(attempts.spawn(attempt::begin(executor.clone(), job))),
            ending => break ending.map(drop),
        }
    };
    executor.mood.send_modify(|mood| *mood = Mood::Finishing.max(*mood));
    while attempts.join_next().await.is_some() {}
    if outcome.is_ok() {
        // Without it, the executor is shown as offline a little later.
        let _ = executor.gateway.call(Call::Leave).await;
    }
    outcome
}

fn follow_signals(executor: &Arc<Executor>) -> Result<(), Error> {
    let listen = |kind| {
        signal(kind).map_err(|error| Error::new(format!("cannot listen for signals: {error}"), "try again"))
    };
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let (mood, note) = (executor.mood.clone(), executor.note);
    tokio::spawn(async move {
        for (next, line) in [
            (Mood::Finishing, "Stopping once the running jobs end. A second signal cuts them short."),
            (Mood::Aborting, "Cutting the running jobs short."),
        ] {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            mood.send_replace(next);
            note(line);
        }
    });
    Ok(())
}

impl Executor {
    pub async fn reaches(&self, mood: Mood) {
        // It fails only without a sender, and `self` is one.
        let _ = self.mood.subscribe().wait_for(|now| *now >= mood).await;
    }

    pub fn has_reached(&self, mood: Mood) -> bool {
        *self.mood.borrow() >= mood
    }

    async fn enrol(&self) -> Result<String, Error> {
        let enrolment = Enrolment {
            public_key: self.state.identity.to_public().to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
            ansible_version: self.ansible.version.clone(),
        };
        let mut backoff = Backoff::up_to(LONGEST_PAUSE);
        loop {
            match self.gateway.call(Call::Enrol(enrolment.clone())).await {
                Ok(Answer::Enrolled { name }) => return Ok(name),
                Ok(_) => (self.note)("The gateway did not answer the enrolment. Trying again."),
                Err(Failure::Passing(cause)) => (self.note)(&format!("Trying again: {cause}")),
                Err(Failure::Denied(cause) | Failure::Refused(cause)) => {
                    let help = format!(
                        "an executor needs a token of its own, from `mnemose token create --name NAME --role \
                         executor`, and the key that it first enrolled with; this one's key is in {}",
                        self.state.folder().display()
                    );
                    return Err(Error::new(format!("the gateway refuses this executor: {cause}"), help));
                }
            }
            backoff.pause().await;
        }
    }

    /// `None` once the executor is to stop.
    async fn next_job(&self) -> Result<Option<Box<Job>>, Error> {
        let mut backoff = Backoff::up_to(LONGEST_PAUSE);
        let mut in_vain = Backoff::up_to(SHORTEST_WAIT * 5);
        loop {
            let earliest = tokio::time::sleep(SHORTEST_WAIT);
            let answer = match self.unless_stopping(self.gateway.call(Call::Wait)).await {
                None => return Ok(None),
                Some(Ok(Answer::Work)) => self.claim().await,
                Some(Ok(_)) => {
                    backoff = Backoff::up_to(LONGEST_PAUSE);
                    in_vain = Backoff::up_to(SHORTEST_WAIT * 5);
                    self.unless_stopping(earliest).await;
                    continue;
                }
                Some(Err(failure)) => Err(failure),
            };
            match answer {
                Ok(Answer::Job(job)) => return Ok(Some(job)),
                Ok(_) => drop(self.unless_stopping(in_vain.pause()).await),
                Err(failure) => {
                    // A restore may have lost the enrolment. If it is the token that is lost, this fails too.
                    if !matches!(failure, Failure::Passing(_)) {
                        self.unless_stopping(self.enrol()).await.transpose()?;
                    }
                    (self.note)(&format!("Trying again: {failure}"));
                    self.unless_stopping(backoff.pause()).await;
                }
            }
        }
    }

    /// A claim that got no answer may have won a job, so it is repeated, and never dropped midway.
    async fn claim(&self) -> Result<Answer, Failure> {
        let mut entropy = [0; 16];
        getrandom::fill(&mut entropy).map_err(|error| Failure::Passing(error.to_string()))?;
        let attempt = AttemptId::new(uuid::Builder::from_random_bytes(entropy).into_uuid());
        let mut backoff = Backoff::up_to(SHORTEST_WAIT * 5);
        loop {
            match self.gateway.call(Call::Claim { attempt }).await {
                Err(Failure::Passing(_)) if !self.has_reached(Mood::Finishing) => backoff.pause().await,
                answer => return answer,
            }
        }
    }

    async fn unless_stopping<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.reaches(Mood::Finishing) => None,
            outcome = work => Some(outcome),
        }
    }
}

//! What made a request, where a member did not simply ask.

use serde::{Deserialize, Serialize};

use crate::{
    alert::Alert,
    id::{CommandId, IncidentId},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Source {
    /// A machine, whoever's token it held.
    Mcp,
    Schedule {
        name: String,
    },
    Evidence {
        incident: IncidentId,
    },
    Remedy(Box<Grounding>),
}

/// What a remedy rests on. The request's reason is the diagnosis.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grounding {
    pub incident: IncidentId,
    pub alert: Alert,
    pub rule: Option<String>,
    /// Set if a model chose the remedy and wrote the diagnosis.
    pub model: Option<String>,
    pub evidence: Vec<CommandId>,
    /// Whether every one of those verified.
    pub is_evidence_whole: bool,
}

impl Source {
    pub fn incident(&self) -> Option<IncidentId> {
        match self {
            Self::Mcp | Self::Schedule { .. } => None,
            Self::Evidence { incident } => Some(*incident),
            Self::Remedy(grounding) => Some(grounding.incident),
        }
    }

    /// Why no policy may let the command run unattended.
    pub fn doubt(&self) -> Option<String> {
        let Self::Remedy(grounding) = self else { return None };
        match &grounding.model {
            Some(model) => {
                Some(format!("the model {model} proposed it, and what a model reads may mislead it"))
            }
            None => {
                (!grounding.is_evidence_whole).then(|| "some of its evidence could not be gathered".into())
            }
        }
    }
}

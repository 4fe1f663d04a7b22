//! The settings of an environment's extensions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Switch(&'static str),
    Text(&'static str),
    List(&'static str),
}

/// By name. A switch is `true` or `false`, and a list's items are joined by commas.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Config(pub BTreeMap<String, String>);

impl Setting {
    pub fn name(&self) -> &'static str {
        match *self {
            Self::Switch(name) | Self::Text(name) | Self::List(name) => name,
        }
    }
}

impl Config {
    pub fn text(&self, setting: &Setting) -> Option<&str> {
        self.0.get(setting.name()).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn is_on(&self, setting: &Setting) -> bool {
        self.text(setting) == Some("true")
    }

    pub fn list(&self, setting: &Setting) -> Vec<&str> {
        let items = self.text(setting).into_iter().flat_map(|text| text.split(','));
        items.map(str::trim).filter(|item| !item.is_empty()).collect()
    }
}

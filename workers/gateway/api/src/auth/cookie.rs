//! The session cookie.

use std::{cell::Cell, rc::Rc};

use mnemose_domain::key::Key;
use mnemose_store::sessions::LIFETIME;

use crate::Request;

/// The cookie that came with a request, and the one that goes back with its response.
#[derive(Clone)]
pub(crate) struct SessionCookie {
    is_https: bool,
    received: Option<Key>,
    to_send: Rc<Cell<Option<String>>>,
}

impl SessionCookie {
    pub fn of(request: &Request) -> Self {
        let is_https = request.url.starts_with("https:");
        let mut pairs = request
            .header("cookie")
            .unwrap_or_default()
            .split(';')
            .filter_map(|pair| pair.trim().split_once('='));
        let received =
            pairs.find(|&(found, _)| found == name(is_https)).and_then(|(_, value)| value.parse().ok());
        Self { is_https, received, to_send: Rc::default() }
    }

    pub fn secret(&self) -> Option<&Key> {
        self.received.as_ref()
    }

    pub fn set(&self, secret: &Key) {
        self.send(&secret.expose(), LIFETIME.as_secs());
    }

    pub fn clear(&self) {
        self.send("", 0);
    }

    pub fn take(&self) -> Option<String> {
        self.to_send.take()
    }

    fn send(&self, value: &str, seconds: i64) {
        let (name, secure) = (name(self.is_https), if self.is_https { "; Secure" } else { "" });
        self.to_send.set(Some(format!(
            "{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"
        )));
    }
}

/// The prefix keeps other hosts of the domain from setting the cookie. It needs HTTPS, which a
/// local install lacks.
fn name(is_https: bool) -> &'static str {
    if is_https { "__Host-mnemose-session" } else { "mnemose-session" }
}

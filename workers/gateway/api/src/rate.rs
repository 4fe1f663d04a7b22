//! The request rate, counted in the memory of one Worker instance.
//!
//! Whose request it is shows only after a database query, and that query is what needs protecting.
//! So a credential that worked lately is charged to its principal at once, and any other must first
//! draw on its address's allowance of guesses, which is given back if the credential works. A flood
//! of bad tokens thus stops short of the database, and does not touch callers who are already known.
//! What is remembered here only picks a bucket: every request is still authenticated.

use std::{
    cell::RefCell,
    hash::Hash,
    net::{IpAddr, Ipv6Addr},
};

use jiff::Timestamp;
use mnemose_domain::{digest::Digest, id::PrincipalId};

use crate::{Request, auth, error::Code, recent::Recent, reply::Reply};

const PER_PRINCIPAL: Rate = Rate { per_second: 500, burst: 5_000, of: "one principal" };
const PER_ADDRESS: Rate =
    Rate { per_second: 200, burst: 2_000, of: "one address without a valid credential" };

const CREDENTIAL_HEADERS: [&str; 3] = ["authorization", "cf-access-jwt-assertion", "cookie"];

thread_local! {
    static STATE: RefCell<State> = RefCell::new(State {
        known: Recent::default(),
        principals: Buckets::new(PER_PRINCIPAL),
        addresses: Buckets::new(PER_ADDRESS),
        guesses: Buckets::new(PER_ADDRESS),
    });
}

struct State {
    /// From the digest of a credential to the id of its principal.
    known: Recent<String, String>,
    principals: Buckets<String>,
    addresses: Buckets<Address>,
    /// Apart from `addresses`, so that anonymous requests do not keep a new caller from being known.
    guesses: Buckets<Address>,
}

/// `None` for requests that did not come through Cloudflare's edge.
type Address = Option<IpAddr>;

/// Leave to find out who sent a request.
pub(crate) struct Ticket {
    address: Address,
    credential: Option<Credential>,
}

struct Credential {
    digest: String,
    was_known: bool,
}

pub(crate) struct Throttled(Rate);

pub(crate) fn enter(request: &Request, now: Timestamp) -> Result<Ticket, Throttled> {
    let address = address_of(request);
    let Some(digest) = credential_of(request) else {
        return enter_anonymously(request, now).map(|()| Ticket { address, credential: None });
    };
    STATE.with_borrow_mut(|state| {
        let known = state.known.get(&digest).cloned();
        let was_known = known.is_some();
        match known {
            Some(principal) => state.principals.take(principal, now)?,
            None => state.guesses.take(address, now)?,
        }
        Ok(Ticket { address, credential: Some(Credential { digest, was_known }) })
    })
}

pub(crate) fn enter_anonymously(request: &Request, now: Timestamp) -> Result<(), Throttled> {
    STATE.with_borrow_mut(|state| state.addresses.take(address_of(request), now))
}

impl Ticket {
    /// A digest of the request's credential, if it has one.
    pub fn credential(&self) -> Option<&String> {
        self.credential.as_ref().map(|credential| &credential.digest)
    }

    /// Charges the request to whomever it turned out to be from.
    pub fn settle(self, principal: Option<PrincipalId>, now: Timestamp) -> Result<(), Throttled> {
        let Some(Credential { digest, was_known }) = self.credential else { return Ok(()) };
        STATE.with_borrow_mut(|state| match principal.map(|id| id.to_string()) {
            Some(_) if was_known => Ok(()),
            Some(principal) => {
                state.known.insert(digest, principal.clone());
                // Kept if the principal is over its rate, or a junk cookie would buy it a query each time.
                state.principals.take(principal, now).inspect(|()| state.guesses.give_back(&self.address))
            }
            None => {
                state.known.remove(&digest);
                state.addresses.take(self.address, now)
            }
        })
    }
}

impl Throttled {
    /// In seconds. Any bucket has a token again in far less.
    pub const RETRY_AFTER: &str = "1";
}

impl From<Throttled> for Reply {
    fn from(Throttled(Rate { per_second, burst, of }): Throttled) -> Self {
        let cause = format!("the request rate limit for {of} is {per_second} a second, in bursts of {burst}");
        Self::refusal(429, Code::RateLimited.error(cause)).with_header("retry-after", Throttled::RETRY_AFTER)
    }
}

/// One IPv6 subscriber has a whole /64 to choose from, so that is one address here.
fn address_of(request: &Request) -> Address {
    match request.header("cf-connecting-ip")?.parse::<IpAddr>().ok()?.to_canonical() {
        IpAddr::V6(address) => Some(Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()),
        address => Some(address),
    }
}

/// A digest of all that decides who the caller is.
fn credential_of(request: &Request) -> Option<String> {
    let values = CREDENTIAL_HEADERS.map(|name| request.header(name));
    values.iter().any(Option::is_some).then(|| {
        let tenant = request.header(auth::TENANT_HEADER).unwrap_or_default();
        Digest::of(values.map(Option::unwrap_or_default).join("\n") + "\n" + tenant).to_string()
    })
}

#[derive(Clone, Copy)]
struct Rate {
    per_second: i64,
    burst: i64,
    of: &'static str,
}

struct Buckets<Key> {
    rate: Rate,
    buckets: Recent<Key, Bucket>,
}

#[derive(Clone, Copy)]
struct Bucket {
    /// In thousandths of a token, so that each millisecond adds a whole number.
    level: i64,
    at: Timestamp,
}

const TOKEN: i64 = 1_000;

impl<Key: Hash + Eq> Buckets<Key> {
    fn new(rate: Rate) -> Self {
        Self { rate, buckets: Recent::default() }
    }

    fn take(&mut self, key: Key, now: Timestamp) -> Result<(), Throttled> {
        let full = self.rate.burst * TOKEN;
        let level = self.buckets.get(&key).map_or(full, |bucket| {
            let elapsed = (now.as_millisecond() - bucket.at.as_millisecond()).max(0);
            (bucket.level + elapsed * self.rate.per_second).min(full)
        });
        if level < TOKEN {
            return Err(Throttled(self.rate));
        }
        self.buckets.insert(key, Bucket { level: level - TOKEN, at: now });
        Ok(())
    }

    fn give_back(&mut self, key: &Key) {
        if let Some(bucket) = self.buckets.get(key) {
            bucket.level += TOKEN;
        }
    }
}

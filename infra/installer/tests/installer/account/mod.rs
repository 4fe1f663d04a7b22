//! A Cloudflare account in memory, behind each trait through which the installer reaches the real one.

mod collections;
mod d1;
mod edge;
mod kv;
mod outline;
mod r2;
mod rest;
mod wire;
mod workers;
mod wrangler;

use std::collections::BTreeMap;

pub use collections::Collection;
use mnemose_cloudflare::s3::Object;
pub use rest::{Refusal, Reply};
use serde_json::{Value, json};
pub use wire::{Call, Channel, Fault, Wire};

pub const ACCOUNT: &str = "acc0";
pub const ZONE: &str = "zone0";
pub const ZONE_NAME: &str = "example.com";
const SUBDOMAIN: &str = "team";

#[derive(Clone)]
pub struct Cloud {
    pub page_size: usize,
    /// Every write that has reached the account.
    pub writes: Vec<String>,
    /// By id, so that a new item may land on any page.
    items: BTreeMap<Collection, BTreeMap<String, Value>>,
    /// How often each name has been created.
    births: BTreeMap<(Collection, String), u32>,
    pub workers: BTreeMap<String, workers::Worker>,
    /// These three are by the name of the store that holds them.
    databases: BTreeMap<String, d1::Database>,
    pub values: BTreeMap<String, BTreeMap<String, Vec<u8>>>,
    pub objects: BTreeMap<String, BTreeMap<String, Object>>,
}

impl Cloud {
    /// An account in which somebody else has this many resources of each kind, with names like ours.
    pub fn shared(strangers: usize) -> Self {
        let mut cloud = Self {
            page_size: 4,
            writes: Vec::new(),
            items: Collection::ALL.map(|collection| (collection, BTreeMap::new())).into(),
            births: BTreeMap::new(),
            workers: BTreeMap::new(),
            databases: BTreeMap::new(),
            values: BTreeMap::new(),
            objects: BTreeMap::new(),
        };
        for number in 0..strangers {
            let (name, host) = (format!("mnemose-dev-{number}"), format!("{number}.api-dev.{ZONE_NAME}"));
            cloud.upload_by_hand(&name);
            for collection in [Collection::Database, Collection::Namespace, Collection::Bucket] {
                cloud.add(collection, &name, json!({}));
            }
            cloud.values.get_mut(&name).unwrap().insert("key".into(), "theirs".into());
            cloud.put_object(&name, "key", b"theirs").unwrap();
            let queue = cloud.add(Collection::Queue, &name, json!({}));
            cloud.add(Collection::Consumer, &queue, json!({ "script_name": name }));
            let policy = cloud.add(Collection::Policy, &name, json!({ "decision": "deny" }));
            cloud.add(
                Collection::Application,
                &host,
                json!({ "name": name, "policies": [{ "id": policy }] }),
            );
            cloud.add(Collection::Record, &host, json!({ "type": "A", "content": "192.0.2.1" }));
            cloud.add(Collection::Route, &format!("{host}/*"), json!({ "script": name }));
        }
        cloud
    }
}

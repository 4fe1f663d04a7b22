//! Sends the shop alerts, and looks at what comes of them.

use futures::executor::block_on;
use mnemose_domain::{alert::Sender, id::CommandId, incident::Incident, system};
use mnemose_store::{Paging, incidents};
use serde_json::{Value, json};

use crate::{ROOT, shop::Shop, tick};

pub fn add_rule(catalog: &mut Value) {
    catalog["alertRules"] = json!([{
        "name": "down",
        "match": { "alertname": "Down" },
        "target": "{{ alert.labels.service }}",
        "evidence": [{ "operation": "status" }],
        "diagnosis": "{{ alert.labels.service }} has no replicas",
        "remedy": { "operation": "scale", "input": { "replicas": 2 } },
    }]);
}

pub fn add_autonomy(catalog: &mut Value, runs: u32) {
    let autonomy = json!({ "verifiedRuns": runs, "perHour": 9, "input": {}, "targets": ["web", "api"] });
    catalog["policies"] =
        json!([{ "name": "heal", "operation": "scale", "environment": "staging", "autonomy": autonomy }]);
    catalog["policies"][0]["autonomy"]["input"]["properties"] = json!({ "replicas": {} });
}

pub fn down(status: &str, service: &str) -> Value {
    json!({ "status": status, "labels": { "alertname": "Down", "service": service } })
}

impl Shop {
    /// Only takes them in: nothing is decided until [`Self::settle`].
    pub fn post(&self, alerts: &[Value]) {
        let body = json!({ "alerts": alerts }).to_string();
        block_on(incidents::receive(&self.services, &ROOT, Sender::Alertmanager, body.as_bytes())).unwrap();
    }

    /// Gives the newest incident, once all is done that can be.
    pub fn page(&self, alert: Value) -> Incident {
        self.post(&[alert]);
        self.settle();
        self.incident()
    }

    /// Newest first.
    pub fn incidents(&self) -> Vec<Incident> {
        block_on(incidents::list(&*self.services.db, system::TENANT, None, &Paging::new(100, None).unwrap()))
            .unwrap()
            .items
    }

    pub fn incident(&self) -> Incident {
        self.incidents().remove(0)
    }

    pub fn remedy(&self) -> CommandId {
        self.incident().course.remedy.unwrap()
    }

    pub fn minutes_pass(&self, minutes: u32) {
        for _ in 0..minutes {
            tick(&self.world);
            self.settle();
        }
    }
}

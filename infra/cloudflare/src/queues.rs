use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::account::{codes, found};
use crate::{Account, Method, Request, Result};

const MISSING_QUEUE: &[u32] = &[11000];
const MISSING_CONSUMER: &[u32] = &[11000, 11006, 10105, 10013];

#[derive(Debug, Clone, Deserialize)]
pub struct Queue {
    pub queue_id: String,
    pub queue_name: String,
    #[serde(default)]
    pub settings: Delivery,
    #[serde(default)]
    pub consumers: Vec<Consumer>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub delivery_delay: u32,
    pub delivery_paused: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Consumer {
    pub consumer_id: String,
    // The API has used each of these names, and some replies carry two.
    script_name: Option<String>,
    script: Option<String>,
    service: Option<String>,
    pub dead_letter_queue: Option<String>,
    #[serde(default)]
    pub settings: ConsumerSettings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ConsumerSettings {
    pub batch_size: u32,
    pub max_retries: u32,
    pub max_wait_time_ms: u32,
    pub retry_delay: u32,
}

/// A Worker as the consumer of a queue.
#[derive(Debug, Clone)]
pub struct Subscription {
    pub worker: String,
    pub dead_letter_queue: Option<String>,
    pub settings: ConsumerSettings,
}

impl Consumer {
    /// `None` for a consumer that pulls over HTTP.
    pub fn worker(&self) -> Option<&str> {
        self.script_name.as_deref().or(self.script.as_deref()).or(self.service.as_deref())
    }
}

impl Subscription {
    fn body(&self) -> Value {
        let mut body = json!({ "type": "worker", "script_name": self.worker, "settings": self.settings });
        if let Some(queue) = &self.dead_letter_queue {
            body["dead_letter_queue"] = json!(queue);
        }
        body
    }
}

impl Account {
    pub async fn queues(&self) -> Result<Vec<Queue>> {
        self.every_page(Request::get(self.path("queues"))).await
    }

    pub async fn create_queue(&self, name: &str) -> Result<Queue> {
        let request = Request::json(Method::POST, self.path("queues"), &json!({ "queue_name": name }));
        let find = async || Ok(self.queues().await?.into_iter().find(|queue| queue.queue_name == name));
        self.create(request, find).await
    }

    pub async fn set_delivery(&self, id: &str, delivery: &Delivery) -> Result<()> {
        let path = self.path(format_args!("queues/{id}"));
        self.perform(Request::json(Method::PATCH, path, &json!({ "settings": delivery }))).await
    }

    pub async fn delete_queue(&self, id: &str) -> Result<()> {
        let request = Request::delete(self.path(format_args!("queues/{id}")));
        found(self.perform(request).await, codes(MISSING_QUEUE)).map(drop)
    }

    pub async fn create_consumer(&self, queue: &str, subscription: &Subscription) -> Result<Consumer> {
        let path = self.path(format_args!("queues/{queue}/consumers"));
        let find = async || {
            let consumers: Vec<Consumer> = self.call(Request::get(path.clone())).await?;
            Ok(consumers.into_iter().find(|consumer| consumer.worker() == Some(&subscription.worker)))
        };
        self.create(Request::json(Method::POST, path.clone(), &subscription.body()), find).await
    }

    pub async fn update_consumer(&self, queue: &str, id: &str, subscription: &Subscription) -> Result<()> {
        let path = self.path(format_args!("queues/{queue}/consumers/{id}"));
        self.perform(Request::json(Method::PUT, path, &subscription.body())).await
    }

    pub async fn delete_consumer(&self, queue: &str, id: &str) -> Result<()> {
        let request = Request::delete(self.path(format_args!("queues/{queue}/consumers/{id}")));
        found(self.perform(request).await, codes(MISSING_CONSUMER)).map(drop)
    }
}

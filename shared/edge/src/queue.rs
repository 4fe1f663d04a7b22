//! Both ends of a queue.

use async_trait::async_trait;
use futures::future::join_all;
use mnemose_store::{
    Queue, ServiceError, Services,
    consumer::{Consumer, Delivery, Disposition},
};
use worker::{
    BatchMessageBuilder, MessageBatch, MessageBuilder, MessageExt, QueueContentType, js_sys::JSON,
    wasm_bindgen::JsValue,
};

use crate::binding::Binding;

#[async_trait(?Send)]
impl Queue for Binding {
    async fn send(&self, messages: Vec<String>) -> Result<(), ServiceError> {
        let as_text = |text| MessageBuilder::new(text).content_type(QueueContentType::Text).build();
        let batch = BatchMessageBuilder::<String>::new().messages(messages.into_iter().map(as_text)).build();
        self.call(async { self.env.queue(self.name)?.send_batch(batch).await }).await
    }
}

/// Handles a batch's messages side by side, and acknowledges or retries each by itself.
pub async fn consume(services: &Services, consumer: Consumer, batch: &MessageBatch<String>) {
    join_all(batch.raw_iter().map(async |message| {
        let delivery = Delivery { queue: batch.queue(), id: message.id(), body: text_of(&message.body()) };
        match consumer.consume(services, &delivery).await {
            Disposition::Acknowledge => message.ack(),
            Disposition::Retry => message.retry(),
        }
    }))
    .await;
}

/// A producer may send its JSON as text, or as the object itself.
fn text_of(body: &JsValue) -> Option<String> {
    body.as_string().or_else(|| JSON::stringify(body).ok()?.as_string())
}

//! D1. This uses the raw bindings, because `worker`'s wrapper panics on a row that it cannot read
//! and crosses into JavaScript for every value. Here the results cross once, as JSON text.

use async_trait::async_trait;
use mnemose_store::{Database, DatabaseError, Rows, Statement, Value};
use serde::Deserialize;
use worker::{
    js_sys::{Array, JSON, futures::JsFuture},
    wasm_bindgen::{JsCast, JsValue},
    worker_sys::D1Database,
};

use crate::binding::Binding;

#[derive(Deserialize)]
struct Outcome {
    results: Rows,
}

#[async_trait(?Send)]
impl Database for Binding {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError> {
        let reply = send(self, statements).await.map_err(DatabaseError::new)?;
        let outcomes: Vec<Outcome> = serde_json::from_str(&reply).map_err(DatabaseError::new)?;
        Ok(outcomes.into_iter().map(|outcome| outcome.results).collect())
    }
}

async fn send(binding: &Binding, statements: Vec<Statement>) -> worker::Result<String> {
    let db: D1Database = binding.env.d1(binding.name)?.unchecked_into();
    let prepared = statements
        .into_iter()
        .map(|Statement { sql, params }| db.prepare(&sql)?.bind(params.into_iter().map(to_js).collect()))
        .collect::<Result<Array, _>>()?;
    let outcomes = JsFuture::from(db.batch(prepared)?).await?;
    Ok(JSON::stringify(&outcomes)?.into())
}

fn to_js(value: Value) -> JsValue {
    match value {
        Value::Null => JsValue::NULL,
        // An i64 would become a BigInt, which D1 refuses. No stored integer exceeds 2^53.
        Value::Integer(number) => JsValue::from_f64(number as f64),
        Value::Text(text) => text.into(),
    }
}

//! The keys of a KV namespace.

use base64::prelude::{BASE64_STANDARD, Engine};
use mnemose_cloudflare::Request;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::collections::{each, text};
use super::rest::{Answer, parameter};
use super::{Cloud, Collection, Refusal, Reply};

impl Cloud {
    pub(super) fn namespace(
        &mut self,
        id: &str,
        path: &[&str],
        request: &Request,
        body: &Value,
    ) -> Reply<Answer> {
        let name = self.name_of(Collection::Namespace, id)?;
        let values = self.values.get_mut(&name).unwrap();
        let decoded = |key: &str| percent_decode_str(key).decode_utf8().unwrap().into_owned();
        match (request.method.as_str(), path) {
            ("GET", ["keys"]) => {
                let mut keys = values.keys().filter(|key| Some(key.as_str()) > parameter(request, "cursor"));
                let page: Vec<_> = keys.by_ref().take(self.page_size).collect();
                let cursor = keys.next().and(page.last()).map_or("", |key| key);
                let items = page.iter().map(|key| json!({ "name": key })).collect();
                return Ok(Answer::Page(items, json!({ "cursor": cursor })));
            }
            ("GET", ["values", key]) => {
                let value = values.get(&decoded(key)).cloned();
                return value.map(Answer::Raw).ok_or_else(|| Refusal::new(404, 10009, "no such key"));
            }
            ("PUT", ["values", key]) => {
                drop(values.insert(decoded(key), request.body.clone().unwrap().bytes))
            }
            ("PUT", ["bulk"]) => values.extend(each(body).map(|pair| {
                (text(&pair["key"]).into(), BASE64_STANDARD.decode(text(&pair["value"])).unwrap())
            })),
            ("POST", ["bulk", "delete"]) => values.retain(|key, _| each(body).all(|doomed| doomed != key)),
            _ => panic!("no route for {} {}", request.method, request.path),
        }
        Ok(Answer::One(Value::Null))
    }
}

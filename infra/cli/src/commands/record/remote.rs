//! Reads an install's record as the lines of an export, a page at a time.

use std::collections::VecDeque;

use jiff::Timestamp;
use miette::Result;
use mnemose_client::ClientError;
use mnemose_domain::id::TenantId;
use mnemose_domain::record::export::{Header, Line};
use mnemose_domain::record::{Checkpoint, FORMAT, PublicKey};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::Api;
use crate::output::{inert, note};

const FIELDS: &str = "tenantId publicKey receipts sealedThrough fault latestCheckpoint { document }";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    #[serde(skip)]
    pub install: String,
    pub tenant_id: TenantId,
    pub public_key: PublicKey,
    pub receipts: u32,
    pub sealed_through: u32,
    pub fault: Option<String>,
    latest_checkpoint: Option<Signed>,
}

#[derive(Deserialize)]
struct Signed {
    document: String,
}

#[derive(Deserialize)]
struct Receipt {
    number: u32,
    body: String,
    evidence: Option<String>,
}

impl Standing {
    pub async fn read(api: &mut Api) -> Result<Self> {
        Self::ask(api, &format!("{{ record {{ {FIELDS} }} }}")).await
    }

    /// Has the install seal all that is on record now, and leaves out what is written after that.
    pub async fn seal(mut self, api: &mut Api) -> Self {
        let wanted = self.receipts;
        while self.sealed_through < wanted {
            let before = self.sealed_through;
            match Self::ask(api, &format!("mutation {{ sealRecord {{ {FIELDS} }} }}")).await {
                Ok(standing) => self = standing,
                // A record is wanted most when the install is unwell.
                Err(error) => {
                    note(inert(&format!("warning: the latest receipts could not be sealed: {error}")))
                }
            }
            if self.sealed_through <= before {
                break;
            }
        }
        Self { receipts: wanted.max(self.sealed_through), ..self }
    }

    pub fn latest(&self) -> Option<Checkpoint> {
        serde_json::from_str(&self.latest_checkpoint.as_ref()?.document).ok()
    }

    pub fn header(&self, with_evidence: bool) -> Header {
        Header {
            format: FORMAT,
            install: self.install.clone(),
            tenant_id: self.tenant_id,
            public_key: self.public_key,
            exported_at: Timestamp::now(),
            with_evidence,
        }
    }

    /// Gives `take` every line after the header.
    pub async fn stream(
        &self,
        api: &mut Api,
        with_evidence: bool,
        mut take: impl FnMut(&Line) -> Result<()>,
    ) -> Result<()> {
        // Each document is read from a bucket and hashed, within one request's share of CPU.
        let mut receipts = if with_evidence {
            Pages::new("receipts", 10, "number body evidence")
        } else {
            Pages::new("receipts", 100, "number body")
        };
        let mut checkpoints = Pages::new("checkpoints", 100, "document");
        let mut next_checkpoint = async |api: &mut Api| -> Result<Option<Checkpoint>> {
            let Some(Signed { document }) = checkpoints.next(api).await? else { return Ok(None) };
            let checkpoint: Checkpoint = serde_json::from_str(&document).map_err(ClientError::Unexpected)?;
            Ok(Some(checkpoint).filter(|checkpoint| checkpoint.number <= self.sealed_through))
        };

        let (mut waiting, mut count) = (next_checkpoint(api).await?, 0);
        while let Some(Receipt { number, body, evidence }) = receipts.next(api).await? {
            if number > self.receipts {
                break;
            }
            take(&Line::Receipt { number, body, evidence })?;
            count += 1;
            while let Some(checkpoint) = waiting.take_if(|checkpoint| checkpoint.number <= number) {
                take(&Line::Checkpoint(checkpoint))?;
                waiting = next_checkpoint(api).await?;
            }
        }
        // One that is left over shows that its receipts are gone.
        if let Some(checkpoint) = waiting {
            take(&Line::Checkpoint(checkpoint))?;
        }
        take(&Line::End { receipts: count })
    }

    async fn ask(api: &mut Api, document: &str) -> Result<Self> {
        let standing =
            Self::deserialize(api.call(document, json!({})).await?).map_err(ClientError::Unexpected)?;
        Ok(Self { install: api.origin.origin().ascii_serialization(), ..standing })
    }
}

/// A connection, from its oldest node on.
struct Pages {
    query: String,
    nodes: VecDeque<Value>,
    /// `None` once the last page is read.
    after: Option<Value>,
}

impl Pages {
    fn new(field: &str, size: u32, selection: &str) -> Self {
        let query = format!(
            "query($after: String) {{ {field}(newestFirst: false, first: {size}, after: $after) {{
               nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        Self { query, nodes: VecDeque::new(), after: Some(Value::Null) }
    }

    async fn next<Node: DeserializeOwned>(&mut self, api: &mut Api) -> Result<Option<Node>> {
        if let Some(after) = self.after.take_if(|_| self.nodes.is_empty()) {
            let mut page = api.call(&self.query, json!({ "after": after })).await?;
            self.nodes.extend(page["nodes"].as_array_mut().into_iter().flat_map(std::mem::take));
            self.after =
                (page["pageInfo"]["hasNextPage"] == true).then(|| page["pageInfo"]["endCursor"].take());
        }
        Ok(self.nodes.pop_front().map(serde_json::from_value).transpose().map_err(ClientError::Unexpected)?)
    }
}

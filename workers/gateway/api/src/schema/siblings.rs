//! The commands of one page. Whichever is first asked for its receipts reads those of them all.

use futures::lock::Mutex;
use mnemose_domain::id::{CommandId, TenantId};
use mnemose_store::{
    Database, Page, Paging, Refusal,
    record::{self, Bodies, Entry},
};

pub(super) struct Siblings {
    ids: Vec<CommandId>,
    readings: Mutex<Vec<Reading>>,
}

struct Reading {
    asked: (Paging, Bodies),
    pages: Vec<Page<Entry>>,
}

impl Siblings {
    pub fn new(ids: Vec<CommandId>) -> Self {
        Self { ids, readings: Mutex::default() }
    }

    /// Those of the command at `place` on the page.
    pub async fn receipts(
        &self,
        db: &dyn Database,
        tenant: TenantId,
        place: usize,
        asked: (Paging, Bodies),
    ) -> Result<Page<Entry>, Refusal> {
        let mut readings = self.readings.lock().await;
        if let Some(reading) = readings.iter().find(|reading| reading.asked == asked) {
            return Ok(reading.pages[place].clone());
        }
        let pages = record::of_commands(db, tenant, &self.ids, &asked.0, asked.1).await?;
        let page = pages[place].clone();
        readings.push(Reading { asked, pages });
        Ok(page)
    }
}

use async_graphql::scalar;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct DateTime(pub Timestamp);

scalar!(DateTime, "DateTime", "A moment in UTC, in RFC 3339, such as `2027-01-15T08:00:00.25Z`.");

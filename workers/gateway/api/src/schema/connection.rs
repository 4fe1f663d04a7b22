//! Every list is a connection: `things(first:, after:) { nodes { … } pageInfo { … } }`.

use async_graphql::{Result, SimpleObject};
use mnemose_store::{MAX_PAGE, Paging};

use crate::limits::PAGE_SIZE;

/// Where a page ends.
#[derive(SimpleObject)]
pub(super) struct PageInfo {
    /// Whether there is more after this page.
    pub has_next_page: bool,
    /// Pass it as `after` to read on; null if the page is empty.
    pub end_cursor: Option<String>,
}

pub(super) fn paging(first: i32, after: Option<String>) -> Result<Paging> {
    Paging::new(first, after).ok_or_else(|| {
        PAGE_SIZE.error(format!("the page size, `first`, must be from 1 to the limit of {MAX_PAGE}"))
    })
}

/// Declares the connection type of a node type.
macro_rules! connection {
    ($name:ident of $node:ty) => {
        /// One page of a list.
        #[derive(async_graphql::SimpleObject)]
        pub(super) struct $name {
            /// The items on this page.
            nodes: Vec<$node>,
            /// How to read on.
            page_info: $crate::schema::connection::PageInfo,
        }

        impl<T: Into<$node>> From<mnemose_store::Page<T>> for $name {
            fn from(page: mnemose_store::Page<T>) -> Self {
                Self {
                    nodes: page.items.into_iter().map(Into::into).collect(),
                    page_info: $crate::schema::connection::PageInfo {
                        has_next_page: page.has_more,
                        end_cursor: page.end_cursor,
                    },
                }
            }
        }
    };
}
pub(super) use connection;

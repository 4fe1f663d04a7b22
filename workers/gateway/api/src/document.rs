//! From a query's text to its parsed form. Clients send the same few again and again, so those are kept.

use std::{cell::RefCell, rc::Rc};

use async_graphql::{
    ServerError,
    parser::{self, types::ExecutableDocument},
};

use crate::{limits::text, recent::Recent, reply::Reply, typename};

/// With the size of [`KEPT`], this holds the worst case to about 25 MB.
const LONGEST_KEPT: usize = 4 * 1024;

thread_local! {
    static KEPT: RefCell<Recent<String, Rc<ExecutableDocument>, 24>> = RefCell::default();
}

pub(crate) fn parse(query: String) -> Result<Rc<ExecutableDocument>, Reply> {
    if let Some(document) = KEPT.with_borrow_mut(|kept| kept.get(&query).cloned()) {
        return Ok(document);
    }
    text::check_query(&query).map_err(Reply::invalid)?;
    let mut document = parser::parse_query(&query).map_err(syntax_error)?;
    typename::lift_directives(&mut document);
    let document = Rc::new(document);
    if query.len() <= LONGEST_KEPT {
        KEPT.with_borrow_mut(|kept| kept.insert(query, document.clone()));
    }
    Ok(document)
}

/// The parser draws the offending line, however long, above what it expected. `locations` says where.
fn syntax_error(error: parser::Error) -> Reply {
    let mut error = ServerError::from(error);
    if let Some((_, expected)) = error.message.rsplit_once(" = ") {
        error.message = format!("syntax error: {expected}");
    }
    Reply::invalid_at(error)
}

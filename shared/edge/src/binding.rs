use std::rc::Rc;

use mnemose_store::ServiceError;
use worker::Env;

/// One of a Worker's bindings, by its name in `wrangler/`.
pub(crate) struct Binding {
    pub env: Rc<Env>,
    pub name: &'static str,
}

impl Binding {
    /// Awaits a call to the binding, and names the binding in its error.
    pub async fn call<T>(&self, call: impl Future<Output = worker::Result<T>>) -> Result<T, ServiceError> {
        call.await.map_err(|error| ServiceError::new(self.name, error))
    }
}

//! What the user tells the installer: variables, `.env` files, names and choices.

mod choices;
mod dotenv;
mod environment;
mod extensions;
mod variables;

pub use choices::{Choices, Profile, Requested};
pub use environment::Environment;
pub use extensions::{ConfigFile, Sources};
pub use variables::Variables;

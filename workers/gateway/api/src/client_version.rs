//! Turns away a `mnemose` that is too old for this API, before it misreads an answer.

use semver::Version;

/// Raise this with any release whose API the previous `mnemose` would misuse.
const OLDEST: Version = Version::new(0, 1, 0);

/// `header` is `Mnemose-Client`, which only our own clients send.
pub(crate) fn check(header: Option<&str>) -> Result<(), String> {
    match header.and_then(|text| text.parse::<Version>().ok()) {
        Some(version) if version < OLDEST => {
            Err(format!("mnemose {version} is too old for this install; use {OLDEST} or later"))
        }
        _ => Ok(()),
    }
}

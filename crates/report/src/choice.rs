use anyhow::{Context, Result};

/// The one of `names` that the user meant by `wanted`, whatever its letter case, and with `-` for `_`.
pub fn choose<'a>(what: &str, wanted: &str, names: &[&'a str]) -> Result<&'a str> {
    let plain = |name: &str| name.trim().to_lowercase().replace('-', "_");
    let found = names.iter().find(|name| plain(name) == plain(wanted));
    found.copied().with_context(|| format!("this day has no {what} `{wanted}`; choose from {}", names.join(", ")))
}

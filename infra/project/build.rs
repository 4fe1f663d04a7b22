//! Lists the hosting starter's files, so that `add hosting` carries each one that is in its folder.

use std::{env, error::Error, fs, path::Path};

const FOLDER: &str = "../playbooks/hosting";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let entry = |path: &String| {
        format!(
            "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{FOLDER}/\", {path:?}))),\n"
        )
    };
    let entries: String = files("")?.iter().map(entry).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("hosting.rs"), format!("&[\n{entries}]"))?)
}

/// Sorted. `prefix` is empty, or ends with a slash.
fn files(prefix: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(Path::new(FOLDER).join(prefix))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name.ends_with('~') || ["__pycache__", "tests"].contains(&name.as_str()) {
            continue;
        }
        if entry.path().is_dir() {
            paths.extend(files(&format!("{prefix}{name}/"))?);
        } else {
            paths.push(format!("{prefix}{name}"));
        }
    }
    paths.sort();
    Ok(paths)
}

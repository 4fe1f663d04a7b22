//! The unit with which systemd keeps an executor running.

const TEMPLATE: &str = include_str!("../mnemose-executor.service");

/// `command` starts the executor, and `path` is where it will look for Ansible.
pub fn systemd_unit(command: &[String], path: &str) -> String {
    let words: Vec<_> = command.iter().map(|word| quoted(word).replace('$', "$$")).collect();
    let line = |line: &str| match line.contains("@PATH@") {
        true => line.replace("@PATH@", &quoted(&format!("PATH={path}"))),
        false => line.replace("@COMMAND@", &words.join(" ")),
    };
    TEMPLATE.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn quoted(word: &str) -> String {
    if word.chars().all(|letter| letter.is_ascii_alphanumeric() || "/-_.:@=".contains(letter)) {
        return word.into();
    }
    let escapes = [("\\", "\\\\"), ("\"", "\\\""), ("\n", "\\n"), ("\r", "\\r"), ("%", "%%")];
    format!("\"{}\"", escapes.iter().fold(word.to_owned(), |word, (from, to)| word.replace(from, to)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn systemd_takes_each_word_as_it_is() {
        let command = ["/opt/my tools/mnemose", "executor", "--repository", "/srv/100%$HOME\"\nUser=root"];
        let unit = systemd_unit(&command.map(String::from), "/usr/bin:/a b");
        let start =
            r#"ExecStart="/opt/my tools/mnemose" executor --repository "/srv/100%%$$HOME\"\nUser=root" --"#;
        assert!(unit.contains(start), "{unit}");
        assert!(unit.contains("\nEnvironment=\"PATH=/usr/bin:/a b\"\n"), "{unit}");
    }
}

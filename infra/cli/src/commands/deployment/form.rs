//! Makes the form for a new deployment of `--set PATH=VALUE`.

use miette::{Result, miette};
use serde_json::{Value, json};

pub fn of(id: &str, values: &[String]) -> Result<Value> {
    let help = "write it like web.domain=shop.example.com or components.web.servers=web1,web2";
    let mut form = json!({ "name": id });
    for setting in values {
        let (path, text) =
            setting.split_once('=').ok_or_else(|| miette!(help = help, "--set takes PATH=VALUE"))?;
        let keys: Vec<_> = path.split('.').collect();
        let refusal = |cause: &str| miette!(help = help, "--set {path:?}: {cause}");
        let value = value_at(&keys, text).map_err(refusal)?;
        let place = keys
            .iter()
            .try_fold(&mut form, |form, key| (form.is_null() || form.is_object()).then(|| &mut form[key]));
        *place.filter(|place| place.is_null()).ok_or_else(|| refusal("it has been given already"))? = value;
    }
    // A path names a component, and a record lists them.
    if let Some(components) = form.get_mut("components") {
        let named = |(name, mut fields): (String, Value)| {
            fields["name"] = name.into();
            fields
        };
        *components =
            components.as_object_mut().map(std::mem::take).into_iter().flatten().map(named).collect();
    }
    Ok(form)
}

/// The field decides the type, so `env.WORKERS=4` and `source.ref=1.10` stay text.
fn value_at(keys: &[&str], text: &str) -> Result<Value, &'static str> {
    let as_json = || serde_json::from_str::<Value>(text);
    let list = |words: Option<Vec<String>>| match words {
        _ if text.starts_with('[') => as_json().map_err(|_| "it is not a JSON list"),
        Some(words) => Ok(words.into()),
        None => Err("a quote is not closed"),
    };
    match keys {
        _ if keys.contains(&"") => Err("a key is empty"),
        ["components"] | ["components", _] | ["components", _, "name"] => {
            Err("name a component, and then one of its fields")
        }
        _ if text.trim().is_empty() => Err("it has no value; leave it out to take the template's"),
        ["database" | "grafana" | "redis" | "web"] => as_json()
            .ok()
            .filter(|value| value == false)
            .ok_or("name one of its fields, or leave it out with `false`"),
        ["web", "tls"] => as_json().ok().filter(Value::is_boolean).ok_or("it is true or false"),
        ["components", _, "port"] | ["redis", "port"] | ["storage", "keepReleases"] => {
            as_json().ok().filter(Value::is_u64).ok_or("it is a whole number")
        }
        ["packages" | "servers"] | ["storage", "volumes"] | ["components", _, "servers"] => {
            list(Some(text.split(',').map(|word| word.trim().into()).collect()))
        }
        ["source", "build" | "migrate"] | ["components", _, "command"] => list(shlex::split(text)),
        // A number that would lose its spelling is text.
        ["vars", ..] => {
            let is_respelt = |value: &Value| {
                value.as_number().map(ToString::to_string).is_some_and(|number| number != text)
            };
            Ok(as_json().ok().filter(|value| !is_respelt(value)).unwrap_or_else(|| text.into()))
        }
        _ => Ok(text.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn form(values: &[&str]) -> Result<Value> {
        of("shop", &values.iter().map(ToString::to_string).collect::<Vec<_>>())
    }

    #[test]
    fn each_value_takes_the_type_of_its_field() {
        let given = [
            "env.WORKERS=4",
            "env.port=a=b",
            "source.ref=1.10",
            "web.tls=false",
            "database=false",
            "components.web.servers=web1, web2",
            "components.web.port=8001",
            "components.mail.command=python -m 'a b' ${PORT}",
            r#"packages=["git"]"#,
            "vars.replicas=2",
            "vars.chart=1.10",
        ];
        let expected = json!({
            "name": "shop", "env": { "WORKERS": "4", "port": "a=b" }, "source": { "ref": "1.10" }, "web": { "tls": false },
            "database": false, "packages": ["git"], "vars": { "replicas": 2, "chart": "1.10" },
            "components": [
                { "name": "mail", "command": ["python", "-m", "a b", "${PORT}"] },
                { "name": "web", "servers": ["web1", "web2"], "port": 8001 },
            ],
        });
        assert_eq!(form(&given).unwrap(), expected);
    }

    #[test]
    fn what_is_unclear_is_refused() {
        for values in [
            &["web"][..],
            &["name=other"],
            &["web.domain="],
            &["web..domain=a"],
            &["web.tls=no"],
            &["redis.port=many"],
            &["components.web=1"],
            &["web=false", "web.domain=a.example.com"],
            &["web.domain=a.example.com", "web=false"],
        ] {
            assert!(form(values).is_err(), "{values:?}");
        }
    }
}

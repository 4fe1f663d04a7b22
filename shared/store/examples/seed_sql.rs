//! Prints the seed as literal SQL, for `wrangler d1 execute --local --file`.
//! Standard input holds the root token on its first line and the probe token on its second.

use std::{error::Error, io, process::ExitCode, time::SystemTime};

use jiff::Timestamp;
use mnemose_domain::token::Token;
use mnemose_store::{
    Statement, Value,
    seed::{self, Seed},
};

fn main() -> ExitCode {
    match print_seed() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn print_seed() -> Result<(), Box<dyn Error>> {
    let input = io::read_to_string(io::stdin())?;
    let [root, probe] = input.lines().collect::<Vec<_>>()[..] else {
        return Err("give the root token and the probe token on standard input, one a line".into());
    };
    let seed = Seed {
        root_token: root.parse::<Token>()?.hash(),
        probe_token: probe.parse::<Token>()?.hash(),
        admins: Vec::new(),
    };
    for statement in seed::statements(&seed, Timestamp::try_from(SystemTime::now())?) {
        println!("{};", inline(&statement)?);
    }
    Ok(())
}

/// Replaces each `?N` in one pass, so that a value is never searched for placeholders.
fn inline(statement: &Statement) -> Result<String, Box<dyn Error>> {
    let mut parts = statement.sql.split('?');
    let mut sql = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (number, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
        sql += &match &statement.params[number.parse::<usize>()? - 1] {
            Value::Null => "NULL".to_owned(),
            Value::Integer(integer) => integer.to_string(),
            Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        };
        sql += rest;
    }
    Ok(sql)
}

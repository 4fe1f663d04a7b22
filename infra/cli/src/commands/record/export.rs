use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use miette::{Result, miette};
use mnemose_domain::record::export::Line;
use mnemose_domain::record::{Flaw, Verdict, Verifier};
use mnemose_installer::Error;
use serde_json::json;

use super::{pin::Pin, remote::Standing};
use crate::api::{Api, ClientArguments};
use crate::output::{count, inert, note, print};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write it [default: standard output]
    file: Option<PathBuf>,
    /// Include the evidence that the receipts name
    #[arg(long)]
    evidence: bool,
}

/// A record that does not verify is exported all the same, since it is needed to find out why.
pub async fn run(Arguments { file, evidence }: Arguments, client: &ClientArguments) -> Result<()> {
    let file = file.filter(|path| path != Path::new("-"));
    if client.json && file.is_none() {
        return Err(miette!(help = "name a FILE, or leave out --json", "an export is many JSON documents"));
    }
    let mut api = client.connect()?;
    let standing = Standing::read(&mut api).await?;
    let pin = Pin::meet(&standing)?;
    let standing = standing.seal(&mut api).await;

    let mut export = Export { api, standing: &standing, pin: &pin, evidence };
    let outcome = match &file {
        None => export.write(io::stdout(), Path::new("standard output")).await?,
        // A device or a pipe cannot be replaced.
        Some(path) if path.exists() && !path.is_file() => {
            export.write(File::create(path).map_err(Error::file("write", path))?, path).await?
        }
        Some(path) => export.save(path).await?,
    };

    match &outcome {
        Ok(verdict) => pin.advance(verdict)?,
        Err(Flaw::Unsealed) if standing.receipts == 0 => {}
        Err(flaw) => {
            note(inert(&format!("warning: the record does not verify: {flaw}")));
            note("  help: run `mnemose record verify` to see what to do");
        }
    }
    let Standing { receipts, sealed_through, .. } = standing;
    match file {
        Some(path) if client.json => {
            let file = path.to_string_lossy();
            let verified = outcome.is_ok();
            print(
                json!({ "file": file, "receipts": receipts, "sealedThrough": sealed_through, "verified": verified }),
            );
        }
        _ => note(format_args!(
            "Exported {}, sealed through {sealed_through}.",
            count(receipts as usize, "receipt")
        )),
    }
    Ok(())
}

struct Export<'a> {
    api: Api,
    standing: &'a Standing,
    pin: &'a Pin,
    evidence: bool,
}

impl Export<'_> {
    /// The file appears whole or not at all.
    async fn save(&mut self, path: &Path) -> Result<Result<Verdict, Flaw>> {
        let path = &path.canonicalize().unwrap_or_else(|_| path.into());
        let folder = path.parent().unwrap_or(path);
        let draft = tempfile::NamedTempFile::new_in(folder).map_err(Error::file("write", path))?;
        let outcome = self.write(draft.as_file(), path).await?;
        // What is there may be the last copy of what the record has lost.
        if let Err(flaw) = &outcome
            && path.metadata().is_ok_and(|existing| existing.len() > 0)
        {
            return Err(miette!(
                help = "keep that file, and export to another",
                "{} was not replaced, because the record does not verify: {flaw}",
                path.display()
            ));
        }
        draft.as_file().sync_all().map_err(Error::file("write", path))?;
        draft.persist(path).map_err(io::Error::from).map_err(Error::file("write", path))?;
        Ok(outcome)
    }

    async fn write(&mut self, sink: impl Write, name: &Path) -> Result<Result<Verdict, Flaw>> {
        let (mut sink, header) = (BufWriter::new(sink), self.standing.header(self.evidence));
        let mut verifier = Verifier::new(&header, self.pin.public_key, self.pin.checkpoint.clone());
        writeln!(sink, "{}", Line::Header(header)).map_err(Error::file("write", name))?;
        let take = |line: &Line| -> Result<()> {
            if let Ok(Err(flaw)) = verifier.as_mut().map(|verifier| verifier.read(line)) {
                verifier = Err(flaw);
            }
            Ok(writeln!(sink, "{line}").map_err(Error::file("write", name))?)
        };
        self.standing.stream(&mut self.api, self.evidence, take).await?;
        sink.flush().map_err(Error::file("write", name))?;
        Ok(verifier.and_then(|verifier| verifier.finish(None)))
    }
}

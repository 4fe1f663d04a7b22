use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use miette::{Report, Result, miette};
use mnemose_domain::record::export::{Header, Line};
use mnemose_domain::record::{Checkpoint, Flaw, PublicKey, Verdict, Verifier};
use mnemose_installer::Error;
use serde::Deserialize;
use serde_json::json;

use super::pin::{Pin, parse_json};
use super::remote::Standing;
use crate::api::ClientArguments;
use crate::output::{count, one_line, print, print_json};

/// Far more than a receipt and its evidence can take.
const MAX_LINE_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// An export, or - for standard input [default: the install's record as it is now]
    file: Option<PathBuf>,
    /// The install's public key [default: the one pinned at first sight of the install]
    #[arg(long, value_name = "HEX")]
    key: Option<PublicKey>,
    /// A checkpoint that the record must hold, or the output of `record key --json` [default: the
    /// last one seen]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Check an older export by itself; a missing tail then goes unnoticed
    #[arg(long, conflicts_with = "checkpoint")]
    no_checkpoint: bool,
    /// Pass a record whose last receipts have no checkpoint, though nothing vouches for those
    #[arg(long)]
    allow_unsealed: bool,
    /// Accept that the restore with this receipt number cut the record back
    #[arg(long, value_name = "RECEIPT")]
    accept_restore: Option<u32>,
}

struct Checked {
    header: Header,
    /// The number of the checkpoint that it was held to.
    seen: Option<u32>,
    verdict: Verdict,
}

pub async fn run(arguments: Arguments, client: &ClientArguments) -> Result<()> {
    let checked = match &arguments.file {
        Some(path) => arguments.check_file(path)?,
        None => arguments.check_install(client).await?,
    };
    // Otherwise whoever drops the last checkpoints could write what they like after the one before.
    let Verdict { receipts, checkpoint: Checkpoint { number, .. }, .. } = checked.verdict;
    if receipts > number && !arguments.allow_unsealed {
        return Err(miette!(
            help = "export it again, or pass --allow-unsealed to check only what is sealed",
            "the record does not verify: no checkpoint vouches for the receipts after {number}"
        ));
    }
    if client.json {
        checked.print_json()
    } else {
        checked.print_text()
    }
    Ok(())
}

impl Arguments {
    fn check_file(&self, path: &Path) -> Result<Checked> {
        let mut lines = Lines::open(path)?;
        let Some(Line::Header(header)) = lines.next()? else {
            let help = "give a file that `mnemose record export` wrote";
            return Err(miette!(help = help, "{} does not begin with an export's header", path.display()));
        };
        // Nothing signs the header, so a pin must not be lost by naming another install there.
        let pinned = match Pin::load(&header.install, header.tenant_id)? {
            Some(pin) if pin.public_key == header.public_key => Some(pin),
            other => Pin::find(header.public_key, header.tenant_id)?.or(other),
        };
        // An old export's key must not take the place of the key that its install has now.
        let may_pin = pinned.as_ref().zip(self.key).is_none_or(|(pin, key)| pin.public_key == key);
        let pin = self.trust(&header, pinned).ok_or_else(|| {
            miette!(
                help =
                    "pass --key with what `mnemose record key` prints, or run that command on this machine",
                "the key of {} is not known here, and the one in the file proves nothing",
                header.install
            )
        })?;
        let (mut verifier, seen) = self.begin(&header, &pin)?;
        while let Some(line) = lines.next()? {
            verifier.read(&line).map_err(|flaw| lines.explain(&flaw))?;
        }
        let verdict = self.finish(verifier, Some(pin).filter(|_| may_pin))?;
        Ok(Checked { header, seen, verdict })
    }

    async fn check_install(&self, client: &ClientArguments) -> Result<Checked> {
        let mut api = client.connect()?;
        let standing = Standing::read(&mut api).await?;
        let header = standing.header(false);
        let pin = match self.trust(&header, Pin::load(&header.install, header.tenant_id)?) {
            Some(pin) => pin,
            None => Pin::meet(&standing)?,
        };
        if self.key.is_none() {
            pin.require_key(standing.public_key)?;
        }
        let (mut verifier, seen) = self.begin(&header, &pin)?;
        let standing = standing.seal(&mut api).await;
        standing
            .stream(&mut api, false, |line| verifier.read(line).map_err(|flaw| explain(&flaw, "")))
            .await?;
        let verdict = self.finish(verifier, Some(pin))?;
        if let Some(fault) = standing.fault {
            let help = "keep an export, and see docs/record.md under \"When sealing stops\"";
            return Err(miette!(help = help, "the install has stopped sealing this record: {fault}"));
        }
        Ok(Checked { header, seen, verdict })
    }

    /// What was seen under another key says nothing of this one.
    fn trust(&self, header: &Header, pinned: Option<Pin>) -> Option<Pin> {
        let pinned = pinned.filter(|pin| self.key.is_none_or(|key| key == pin.public_key));
        pinned.or_else(|| Some(Pin::new(&header.install, header.tenant_id, self.key?)))
    }

    fn begin(&self, header: &Header, pin: &Pin) -> Result<(Verifier, Option<u32>)> {
        let seen = match &self.checkpoint {
            Some(path) => Some(read_checkpoint(path)?),
            None => pin.checkpoint.clone().filter(|_| !self.no_checkpoint),
        };
        let number = seen.as_ref().map(|seen| seen.number);
        Ok((Verifier::new(header, pin.public_key, seen).map_err(|flaw| explain(&flaw, ""))?, number))
    }

    fn finish(&self, verifier: Verifier, pin: Option<Pin>) -> Result<Verdict> {
        let verdict = verifier.finish(self.accept_restore).map_err(|flaw| explain(&flaw, ""))?;
        let is_held_to_pin = self.checkpoint.is_none() && !self.no_checkpoint;
        if let Some(pin) = pin.filter(|pin| is_held_to_pin || pin.checkpoint.is_none()) {
            pin.advance(&verdict)?;
        }
        Ok(verdict)
    }
}

fn read_checkpoint(path: &Path) -> Result<Checkpoint> {
    let bytes = std::fs::read(path).map_err(Error::file("read", path))?;
    if let Ok(Some(Line::Checkpoint(checkpoint))) = Line::parse(&bytes) {
        return Ok(checkpoint);
    }
    let read =
        parse_json(&bytes).and_then(|json| Checkpoint::deserialize(json.get("checkpoint").unwrap_or(&json)));
    let help = "give the output of `mnemose record key --json`, or one checkpoint from the reports bucket";
    read.map_err(|error| miette!(help = help, "{} holds no checkpoint: {error}", path.display()))
}

fn explain(flaw: &Flaw, place: &str) -> Report {
    let help = match flaw {
        Flaw::Format(_) => "use the `mnemose` that wrote it".into(),
        Flaw::Malformed(_) | Flaw::Unfinished(_) => "give a whole export, in UTF-8".into(),
        Flaw::OtherKey { .. } => "if the record is of another install, pass that one's key with --key".into(),
        Flaw::Seen(..) => "give a checkpoint of this install and tenant".into(),
        Flaw::Unsealed => "export it again once it has a receipt".into(),
        Flaw::CutOff { .. } => {
            "its tail was cut off, unless it is an older export; to check one of those, pass --no-checkpoint".into()
        }
        Flaw::Rewritten { .. } => {
            "it was rewritten, unless it was exported before a restore; to check such an export, pass --no-checkpoint"
                .into()
        }
        Flaw::CutBack { restore, .. } => format!(
            "keep your earlier exports; if that restore was meant, repeat this with --accept-restore {}",
            restore.receipt
        ),
        _ => "do not rely on this record; keep it, and compare it with an earlier export or a backup".to_owned(),
    };
    miette!(help = help, "the record does not verify{place}: {flaw}")
}

struct Lines<'a> {
    path: &'a Path,
    reader: Box<dyn BufRead>,
    number: u64,
}

impl<'a> Lines<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let reader: Box<dyn BufRead> = if path == Path::new("-") {
            Box::new(io::stdin().lock())
        } else {
            Box::new(BufReader::new(File::open(path).map_err(Error::file("read", path))?))
        };
        Ok(Self { path, reader, number: 0 })
    }

    fn next(&mut self) -> Result<Option<Line>> {
        loop {
            let mut bytes = Vec::new();
            let read = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes);
            self.number += 1;
            let line = match read.map_err(Error::file("read", self.path))? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES => Err(Flaw::Malformed(format!("the limit is {MAX_LINE_BYTES} bytes"))),
                _ => Line::parse(&bytes),
            };
            if let Some(line) = line.map_err(|flaw| self.explain(&flaw))? {
                return Ok(Some(line));
            }
        }
    }

    fn explain(&self, flaw: &Flaw) -> Report {
        explain(flaw, &format!(" at line {} of {}", self.number, self.path.display()))
    }
}

impl Checked {
    fn print_json(&self) {
        let Verdict { receipts, checkpoint, restores, cut_back_by, documents } = &self.verdict;
        let answer = json!({
            "verified": true,
            "install": self.header.install,
            "tenantId": self.header.tenant_id,
            "publicKey": self.header.public_key,
            "receipts": receipts,
            "sealedThrough": checkpoint.number,
            "unsealed": receipts - checkpoint.number,
            "evidence": documents,
            "seenBefore": self.seen,
            "restores": restores,
            "cutBackBy": cut_back_by,
            "checkpoint": checkpoint,
        });
        print_json(&answer);
    }

    fn print_text(&self) {
        let Verdict { receipts, checkpoint, restores, cut_back_by, documents } = &self.verdict;
        let Checkpoint { number, sealed_at, key_id, tenant_id, .. } = checkpoint;
        let install = one_line(&self.header.install);
        print(format_args!("The record of tenant {tenant_id} at {install} verifies."));
        print(format_args!("Receipts 1 to {number} are sealed by the key {key_id}, as of {sealed_at:.0}."));
        match receipts - number {
            0 => print("No receipt is unsealed."),
            rest => {
                print(format_args!("Not yet sealed, and so unproven: {}.", count(rest as usize, "receipt")))
            }
        }
        if self.header.with_evidence {
            print(format_args!("Its evidence matches too: {}.", count(*documents as usize, "document")));
        }
        match (self.seen, cut_back_by) {
            (Some(seen), Some(restore)) => {
                print(format_args!("Accepted: what were receipts {} to {seen} are gone.", restore.receipt));
            }
            (Some(seen), None) => {
                print(format_args!("It holds the checkpoint seen before, at receipt {seen}."))
            }
            (None, _) => print("It was held to no earlier checkpoint, so a missing tail would not show."),
        }
        for restore in restores {
            print(format_args!("It went through {restore}."));
        }
    }
}

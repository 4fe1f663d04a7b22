//! What the verifier makes of exports, whole and tampered with.

use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    digest::Digest,
    id::{Id, TenantId, Uuid},
    key::Key,
    record::{
        BadCheckpoint, Chain, Checkpoint, Flaw, Restore, Signer, Verdict, Verifier,
        export::{Header, Line},
    },
    system::TENANT,
};
use serde_json::json;

use crate::test;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const OTHER: TenantId = Id::new(Uuid::from_u128(7));

fn signer(byte: u8) -> Signer {
    Signer::of(&Key::from_entropy([byte; 32]))
}

/// An install's record of one tenant, as the lines between an export's header and its end.
#[derive(Clone)]
struct Book {
    tenant: TenantId,
    key: u8,
    chain: Chain,
    latest: Option<Checkpoint>,
    restore: Option<Restore>,
    lines: Vec<Line>,
}

impl Book {
    fn new(tenant: TenantId, key: u8) -> Self {
        Self { tenant, key, chain: Chain::start(tenant), latest: None, restore: None, lines: Vec::new() }
    }

    /// One receipt for each letter, and a checkpoint for each `|`.
    fn then(mut self, script: &str) -> Self {
        for letter in script.chars() {
            if letter == '|' {
                let previous = self.latest.as_ref().map_or(0, |latest| latest.number);
                let checkpoint =
                    signer(self.key).sign(self.tenant, previous, self.chain.clone(), self.restore, NOW);
                self.lines.push(Line::Checkpoint(self.latest.insert(checkpoint).clone()));
            } else {
                let body = json!({ "tenantId": self.tenant, "note": letter }).to_string();
                self.chain = self.chain.with(&body);
                self.lines.push(Line::Receipt { number: self.chain.number, body, evidence: None });
            }
        }
        self
    }

    fn restored(self, hours_later: i64) -> Self {
        let at = NOW + SignedDuration::from_hours(hours_later);
        Self { restore: Some(Restore { receipt: self.chain.number + 1, at, backup_taken_at: NOW }), ..self }
            .then(&format!("{hours_later}|"))
    }
}

fn book(script: &str) -> Book {
    Book::new(TENANT, 1).then(script)
}

fn header() -> Header {
    Header {
        format: 1,
        install: "https://api.example.com".into(),
        tenant_id: TENANT,
        public_key: signer(1).public_key(),
        exported_at: NOW,
        with_evidence: false,
    }
}

fn read(header: &Header, lines: &[Line], seen: Option<&Book>) -> Result<Verifier, Flaw> {
    let mut verifier =
        Verifier::new(header, signer(1).public_key(), seen.and_then(|book| book.latest.clone()))?;
    let receipts = lines.iter().filter(|line| matches!(line, Line::Receipt { .. })).count() as u32;
    lines.iter().chain([&Line::End { receipts }]).try_for_each(|line| verifier.read(line))?;
    Ok(verifier)
}

fn verify(lines: &[Line], seen: Option<&Book>) -> Result<Verdict, Flaw> {
    read(&header(), lines, seen)?.finish(None)
}

/// What a careful forger does after removing, adding or moving receipts.
fn renumbered(mut lines: Vec<Line>) -> Vec<Line> {
    let numbers = lines.iter_mut().filter_map(|line| match line {
        Line::Receipt { number, .. } => Some(number),
        _ => None,
    });
    numbers.zip(1..).for_each(|(number, place)| *number = place);
    lines
}

#[test]
fn a_whole_record_verifies_and_says_how_far_it_is_sealed() {
    let verdict = verify(&book("ab|cd|e").lines, Some(&book("ab|"))).unwrap();
    assert_eq!((verdict.receipts, verdict.checkpoint.number), (5, 4));
    assert_eq!(verify(&book("ab").lines, None), Err(Flaw::Unsealed));
}

#[test]
fn any_edited_removed_moved_or_inserted_receipt_fails() {
    let lines = book("ab|cd|").lines;
    let forged = book("x").lines.remove(0);
    for place in [0, 1, 3, 4] {
        type Edit<'a> = &'a dyn Fn(&mut Vec<Line>);
        let edits: [Edit; 4] = [
            &|lines| lines[place] = forged.clone(),
            &|lines| drop(lines.remove(place)),
            &|lines| lines.swap(place, (place + 3) % 6),
            &|lines| lines.insert(place, forged.clone()),
        ];
        for (kind, edit) in edits.into_iter().enumerate() {
            let mut lines = lines.clone();
            edit(&mut lines);
            assert!(verify(&lines, None).is_err(), "edit {kind} at {place}");
            assert!(verify(&renumbered(lines), None).is_err(), "edit {kind} at {place}, renumbered");
        }
    }
    let mut edited = lines;
    edited[3] = forged;
    assert_eq!(verify(&renumbered(edited), None), Err(Flaw::Altered { from: 3, through: 4 }));
}

#[test]
fn a_tail_cut_off_behind_a_checkpoint_fails_with_or_without_that_checkpoint() {
    let whole = book("ab|cd|");
    let kept = [&whole.lines[..4], &whole.lines[5..]].concat();
    assert_eq!(verify(&kept, None), Err(Flaw::Misplaced { number: 4, after: 3 }));
    assert_eq!(verify(&whole.lines[..4], Some(&whole)), Err(Flaw::CutOff { receipts: 3, seen: 4 }));
    assert_eq!(verify(&whole.lines[..3], Some(&whole)), Err(Flaw::CutOff { receipts: 2, seen: 4 }));
}

#[test]
fn the_checkpoint_seen_before_holds_even_against_the_keys_owner() {
    let seen = book("ab|cd|");
    for rewritten in ["ab|cx", "ab|cx|e|"] {
        assert_eq!(verify(&book(rewritten).lines, Some(&seen)), Err(Flaw::Rewritten { seen: 4 }));
    }
    assert_eq!(verify(&book("abcd").lines, Some(&seen)).unwrap().checkpoint.number, 4);
}

#[test]
fn a_checkpoint_of_another_tenant_or_key_or_with_a_changed_field_fails() {
    let own = book("ab|").latest.unwrap();
    let restore = Some(Restore { receipt: 1, at: NOW, backup_taken_at: NOW });
    let (neighbours, strangers) = (Book::new(OTHER, 1).then("ab|"), Book::new(TENANT, 2).then("ab|"));
    let (theirs, foreign) = (neighbours.latest.clone().unwrap(), strangers.latest.clone().unwrap());
    for (checkpoint, fault) in [
        (theirs.clone(), BadCheckpoint::OtherTenant),
        (Checkpoint { tenant_id: TENANT, ..theirs }, BadCheckpoint::Forged),
        (foreign.clone(), BadCheckpoint::OtherKey),
        (Checkpoint { key_id: own.key_id.clone(), ..foreign }, BadCheckpoint::Forged),
        (Checkpoint { sealed_at: Timestamp::UNIX_EPOCH, ..own.clone() }, BadCheckpoint::Forged),
        (Checkpoint { restore, ..own.clone() }, BadCheckpoint::Forged),
        (Checkpoint { format: 2, ..own }, BadCheckpoint::Format(2)),
    ] {
        let lines = [book("ab").lines, vec![Line::Checkpoint(checkpoint)]].concat();
        assert_eq!(verify(&lines, None), Err(Flaw::Checkpoint(2, fault)));
    }
    assert_eq!(verify(&neighbours.lines, None), Err(Flaw::Foreign(1)));
    assert_eq!(verify(&book("ab|").lines, Some(&neighbours)), Err(Flaw::Seen(2, BadCheckpoint::OtherTenant)));

    let honest = Header { public_key: signer(2).public_key(), ..header() };
    assert!(matches!(read(&honest, &strangers.lines, None), Err(Flaw::OtherKey { .. })));
}

#[test]
fn a_cut_by_a_restore_is_named_and_passes_only_when_that_restore_is_accepted() {
    let (seen, restored) = (book("ab|cd|"), book("ab|").restored(1).then("xyz|"));
    let restore = restored.restore.unwrap();
    let finish = |accepted| read(&header(), &restored.lines, Some(&seen)).unwrap().finish(accepted);
    for accepted in [None, Some(2)] {
        assert_eq!(finish(accepted), Err(Flaw::CutBack { restore, seen: 4 }));
    }
    assert_eq!(finish(Some(3)).unwrap().cut_back_by, Some(restore));

    let verdict = verify(&restored.lines, Some(&book("ab|"))).unwrap();
    assert_eq!((verdict.cut_back_by, verdict.restores), (None, vec![restore]));
}

#[test]
fn a_restore_excuses_only_what_it_took_away() {
    let finish = |book: Book, seen: Book| read(&header(), &book.lines, Some(&seen)).unwrap().finish(Some(3));
    let restored = book("ab|").restored(2);
    assert_eq!(
        finish(restored.clone(), restored.clone().then("x|")),
        Err(Flaw::CutOff { receipts: 3, seen: 4 })
    );
    assert_eq!(finish(book("ab|").restored(1), restored.clone()), Err(Flaw::Rewritten { seen: 3 }));
    assert_eq!(finish(restored, book("ax|")), Err(Flaw::Rewritten { seen: 2 }));
}

#[test]
fn an_export_must_end_once_and_with_its_count() {
    let begin = || {
        let mut verifier = Verifier::new(&header(), signer(1).public_key(), None).unwrap();
        book("a|").lines.iter().for_each(|line| verifier.read(line).unwrap());
        verifier
    };
    assert_eq!(begin().finish(None), Err(Flaw::Unfinished(1)));
    assert_eq!(begin().read(&Line::End { receipts: 2 }), Err(Flaw::Unfinished(1)));
    let mut ended = read(&header(), &book("a|").lines, None).unwrap();
    assert_eq!(ended.read(&book("a|b").lines[2]), Err(Flaw::Unfinished(1)));
}

#[test]
fn evidence_must_be_there_and_match_its_receipt() {
    let body = json!({ "tenantId": TENANT, "evidence": Digest::of("seen") }).to_string();
    let flaw = |evidence: Option<&str>| {
        let line = Line::Receipt { number: 1, body: body.clone(), evidence: evidence.map(Into::into) };
        read(&Header { with_evidence: true, ..header() }, &[line], None).err()
    };
    assert_eq!(
        [Some("seen"), Some("other"), None].map(flaw),
        [None, Some(Flaw::Evidence(1)), Some(Flaw::Evidence(1))]
    );
}

#[test]
fn a_line_reads_the_same_however_it_was_saved_and_a_later_format_is_refused() {
    for line in [book("\n|").lines, vec![Line::Header(header()), Line::End { receipts: 1 }]].concat() {
        assert_eq!(Line::parse(format!("\u{feff}{line}\r\n").as_bytes()), Ok(Some(line)));
    }
    assert_eq!(Line::parse(b"\r\n"), Ok(None));
    assert_eq!(Line::parse(br#"{"type":"header","format":2,"novel":1}"#), Err(Flaw::Format(2)));
    let twice = br#"{"type":"receipt","number":1,"body":"a","body":"b"}"#;
    assert!(matches!(Line::parse(twice), Err(Flaw::Malformed(_))));
}

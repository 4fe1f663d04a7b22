use mnemose_repository::{MAX_BYTES, MAX_FILES};

use super::*;

/// The folder and its commit are refused alike.
#[track_caller]
fn assert_refused(work: &Work, words: &str) {
    for outcome in [work.of_folder(""), work.commit().of_head("")] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_link_that_leaves_the_snapshot_is_refused_by_name() {
    for target in
        ["/etc/hosts", "../..", "../../work/site.yml", "../.git/config", "../ignored", "up/..", "out"]
    {
        let work = Work::in_git();
        work.write(".gitignore", "ignored")
            .write("ignored", "")
            .link("roles/up", "..")
            .link("roles/out", target);
        assert_refused(&work, "the link \"roles/out\"");
    }
}

#[test]
fn a_submodule_or_a_cloned_role_is_refused_by_name() {
    let work = Work::in_git();
    for step in ["init -q", "add -A", "commit -qm role"] {
        work.git(&format!("-C roles/web {step}"));
    }
    assert_refused(&work, "\"roles/web\" is a submodule");
    assert!(matches!(work.of_folder(""), Err(Error::Submodule(_))));
}

#[test]
fn a_filtered_file_is_refused_before_its_filter_runs() {
    let work = Work::in_git();
    work.write(".gitattributes", "site.yml filter=crypt\n").script("clean", "#!/bin/sh\ntouch ran\n");
    work.git("config filter.crypt.clean ./clean");
    let error = work.of_folder("").unwrap_err().to_string();
    assert!(error.starts_with("git passes \"site.yml\" through the filter \"crypt\""), "{error}");
    assert!(!work.path("ran").exists());
}

#[test]
fn too_many_bytes_are_refused_without_being_read() {
    let work = Work::plain();
    fs::File::create(work.path("disk.img")).unwrap().set_len(MAX_BYTES << 8).unwrap();
    assert!(matches!(work.of_folder(""), Err(Error::TooLarge { largest }) if largest.ends_with("disk.img")));
}

#[test]
fn a_commit_of_too_many_files_is_refused_without_being_checked_out() {
    let work = Work::in_git();
    let side = MAX_FILES.isqrt() + 1;
    (0..side).for_each(|number| _ = work.write(&number.to_string(), ""));
    let tree = work.commit().git("rev-parse HEAD^{tree}");
    let listing: String = (0..side).map(|number| format!("040000 tree {tree}\t{number}\n")).collect();
    let input = fs::File::open(work.write("listing", listing).path("listing")).unwrap();
    let made = Command::new("git").arg("mktree").current_dir(work.path("")).stdin(input).output().unwrap();
    let commit = work.git(&format!("commit-tree -m many {}", String::from_utf8(made.stdout).unwrap().trim()));
    work.git(&format!("update-ref HEAD {commit}"));
    assert!(matches!(work.of_head(""), Err(Error::TooManyFiles)));
}

#[test]
fn a_commit_and_a_folder_must_be_exactly_that() {
    let work = Work::in_git();
    work.commit();
    let of = |commit: &str| Snapshot::of_commit(&work.path(".git"), commit, "", work.0.path());
    assert!(["HEAD", "--help", ""].into_iter().all(|name| matches!(of(name), Err(Error::NotACommit(_)))));
    assert!(matches!(of(&"a".repeat(40)), Err(Error::Git { .. })));
    for folder in ["..", "/", "nowhere", "site.yml", "roles/../.."] {
        assert!(matches!(work.of_head(folder), Err(Error::NoFolder { .. })), "{folder}");
    }
}

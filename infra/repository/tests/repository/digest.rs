use std::collections::BTreeSet;

use super::*;

#[test]
fn the_digest_of_known_files_stays_what_it_is() {
    assert_eq!(Work::plain().digest(), "3c3a25db8e18ba10778994f983bd6e1f59aca90b54c54f2729a64f916bdcd1a4");
}

#[test]
fn a_folder_with_git_or_without_and_its_commit_have_one_digest() {
    for format in ["sha1", "sha256"] {
        let work = Work::plain();
        work.script("hosts.py", "#!/bin/sh\n")
            .link("all.yml", "site.yml")
            .write("files/a b\n\té", [0, 255, 13, 10]);
        work.write(".gitignore", "*.retry\n").write("site.retry", "web1");
        let without_git = work.digest();
        work.git(&format!("init -q --object-format={format}"));
        assert_eq!(work.digest(), without_git);
        let committed = work.commit().of_head("").unwrap();
        assert_eq!([work.digest(), committed.digest().to_string()], [without_git.clone(), without_git]);
        assert_eq!(fs::read(committed.path().join("files/a b\n\té")).unwrap(), [0, 255, 13, 10]);
        assert!(!committed.path().join("site.retry").exists());
    }
}

#[test]
fn content_path_mode_and_link_target_each_change_the_digest() {
    let work = Work::in_git();
    let mut digests = vec![work.commit().digest(), work.write("site.yml", "- hosts: web\n").digest()];
    digests.push(work.script("site.yml", "- hosts: web\n").digest());
    fs::rename(work.path("site.yml"), work.path("other.yml")).unwrap();
    digests.extend([work.digest(), work.write("x", "roles").digest()]);
    digests.extend(["roles", "other.yml"].map(|target| work.link("x", target).digest()));
    assert_eq!(digests.iter().collect::<BTreeSet<_>>().len(), digests.len());
}

#[test]
fn mnemoses_own_files_are_left_out_and_a_teams_files_beside_them_are_not() {
    let work = Work::in_git();
    let before = work.digest();
    let utf16: Vec<_> = "\u{feff}apiVersion: mnemose/v1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    work.write("policies/deep/careful.yaml", "apiVersion: mnemose/v1\n").write("fleets/main.YML", utf16);
    for file in [
        "schemas/mnemose/v1/fleet.json",
        ".mnemose/dev.json",
        "a/.mnemose-executor/key",
        "install-report.json",
    ] {
        work.write(file, "{}");
    }
    assert_eq!(
        [work.digest(), work.commit().of_head("").unwrap().digest().to_string()],
        [before.clone(), before]
    );

    work.write("policies/pods.yaml", "apiVersion: kyverno.io/v1\n").write("schemas/db.json", "{}");
    let snapshot = work.of_folder("").unwrap();
    assert_eq!(files(&snapshot), "policies/pods.yaml roles/web/tasks/main.yml schemas/db.json site.yml");
    assert!(!snapshot.path().join("fleets").exists());
}

#[test]
fn a_windows_checkout_has_the_digest_of_its_commit() {
    let work = Work::in_git();
    let attributes = "*.j2 text\n*.bat text eol=crlf\nsite.yml export-ignore\nversion export-subst\n";
    work.write(".gitattributes", attributes)
        .write("a.j2", "a\n")
        .write("a.bat", "a\r\n")
        .write("kept", "a\r\n");
    work.write("version", "$Format:%H$\n").script("hosts.py", "#!/bin/sh\n").link("all.yml", "site.yml");
    let on_linux = work.commit().digest();

    for setting in ["autocrlf true", "eol crlf", "fileMode false", "symlinks false", "safecrlf true"] {
        work.git(&format!("config core.{setting}"));
    }
    work.git("rm -rq .");
    work.git("checkout -q HEAD -- .");
    fs::set_permissions(work.path("hosts.py"), Permissions::from_mode(0o644)).unwrap();
    assert_eq!(fs::read(work.path("site.yml")).unwrap(), b"- hosts: all\r\n");
    assert!(!work.path("all.yml").is_symlink());
    assert_eq!(work.digest(), on_linux);

    let pinned = work.write("new.yml", "a: 1\r\n").digest();
    work.git("-c core.safecrlf=false add new.yml");
    work.git("commit -qm new");
    let fetched = work.of_head("").unwrap();
    assert_eq!(fetched.digest().as_str(), pinned);
    let read = |file| fs::read_to_string(fetched.path().join(file)).unwrap();
    assert_eq!(["site.yml", "a.j2", "a.bat", "kept"].map(read), ["- hosts: all\n", "a\n", "a\r\n", "a\r\n"]);
}

#[test]
fn a_project_in_a_folder_of_a_repository_is_that_folder_alone() {
    let work = Work::in_git();
    work.write(".gitignore", "*.pem\n/scratch\n")
        .write("ops/site.yml", "[]")
        .write("ops/key.pem", "")
        .write("ops/ca.pem", "");
    work.write("ops2/other.yml", "").write("scratch/site.yml", "[]").link("elsewhere", "/etc");
    work.git("add -f ops/ca.pem");
    let [committed, folder] = [work.commit().of_head("ops"), work.of_folder("ops")].map(Result::unwrap);
    assert_eq!((files(&folder).as_str(), folder.digest()), ("ca.pem site.yml", committed.digest()));
    assert_eq!(Checkout::of(&work.path("ops")).unwrap().unwrap().folder, "ops");

    assert!(Checkout::of(&work.path("scratch")).unwrap().is_none());
    assert_eq!(files(&work.of_folder("scratch").unwrap()), "site.yml");
}

#[test]
fn a_linked_worktree_is_a_checkout_like_any_other() {
    let work = Work::in_git();
    let digest = work.commit().digest();
    work.git("worktree add -q ../linked");
    let checkout = Checkout::of(&work.path("../linked")).unwrap().unwrap();
    let head = Snapshot::of_commit(&checkout.git_dir, &checkout.head.unwrap(), "", work.0.path()).unwrap();
    assert_eq!(
        [work.of_folder("../linked").unwrap().digest().as_str(), head.digest().as_str()],
        [&digest; 2]
    );
}

#[test]
fn what_differs_from_the_commit_is_named_and_so_is_a_commit_that_is_not_pushed() {
    let work = Work::in_git();
    let head = work.commit().of_head("").unwrap();
    fs::remove_dir_all(work.path("roles")).unwrap();
    let folder = work.write("site.yml", "[]").write("new.yml", "").of_folder("").unwrap();
    let names: Vec<_> = folder.differences(&head).into_iter().map(|path| path.to_str().unwrap()).collect();
    assert_eq!(names, ["new.yml", "roles/web/tasks/main.yml", "site.yml"]);

    let is_pushed = || Checkout::of(&work.path("")).unwrap().unwrap().is_pushed().unwrap();
    work.git("update-ref refs/remotes/origin/main HEAD");
    assert!(is_pushed());
    work.commit();
    assert!(!is_pushed());
}

#[test]
fn a_snapshot_runs_nothing_of_the_repositorys_and_leaves_nothing_behind() {
    let work = Work::in_git();
    work.commit().write("new.yml", "[]");
    let state = || (fs::read(work.path(".git/index")).unwrap(), work.git("count-objects"));
    let (before, trace) = (state(), work.0.path().join("ran"));
    for hook in ["post-index-change", "post-checkout", "reference-transaction", "monitor"] {
        work.script(&format!(".git/hooks/{hook}"), &format!("#!/bin/sh\ntouch {}\n", trace.display()));
    }
    work.git("config core.fsmonitor .git/hooks/monitor");
    drop([work.of_folder(""), work.of_head("")].map(Result::unwrap));
    assert!(!trace.exists() && state() == before);
    assert_eq!(fs::read_dir(work.0.path().join("scratch")).unwrap().count(), 0);

    work.git("status");
    assert!(trace.exists(), "git itself would have run them");
}

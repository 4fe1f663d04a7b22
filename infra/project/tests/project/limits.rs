use super::*;

fn errors_of(vars: &str) -> String {
    Shop::new().write("targets/extra.yaml", format!("{VARS}{vars}")).errors()
}

#[track_caller]
fn assert_only(errors: &str, limit: &str) {
    assert!(errors.contains(limit) && errors.lines().count() == 1, "{errors}");
}

#[test]
fn alias_bombs_are_refused() {
    let level = |n: usize| format!("\n  a{n}: &a{n} [{}]", format!("*a{}, ", n - 1).repeat(9));
    let merge = |n: usize| format!("\n  a{n}: &a{n} {{ <<: [{}] }}", format!("*a{}, ", n - 1).repeat(9));
    for bomb in [
        format!("\n  a0: &a0 x{}", (1..20).map(level).collect::<String>()),
        format!("\n  a0: &a0 {{ x: 1 }}{}", (1..20).map(merge).collect::<String>()),
        format!("\n  a: &a {}\n  b: [{}]", "x".repeat(100_000), "*a, ".repeat(10_000)),
    ] {
        assert_only(&errors_of(&bomb), "the limit of 40000 values or 2097152 bytes");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let through_aliases = (1..40).map(|n| format!("\n  a{n}: &a{n} [*a{}]", n - 1)).collect::<String>();
    for deep in [
        format!(" {}", "[".repeat(100_000)),
        format!(" {}", "{ a: ".repeat(40_000)),
        format!("\n  {}x", "- ".repeat(100_000)),
        format!("\n  a0: &a0 x{through_aliases}"),
    ] {
        assert_only(&errors_of(&deep), "deeper than the limit of 24 levels");
    }
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    let shop = Shop::new();
    let path = shop.write("targets/huge.yaml", VARS).path("targets/huge.yaml");
    fs::File::options().write(true).open(path).unwrap().set_len(1 << 36).unwrap();
    assert_eq!(shop.errors(), "targets/huge.yaml: it is larger than the limit of 262144 bytes");
}

#[test]
fn a_long_key_is_refused() {
    assert_only(&errors_of(&format!(" {{ {}: 1 }}", "k".repeat(201))), "longer than the limit of 200 bytes");
}

#[test]
fn a_catalog_that_the_api_would_refuse_is_refused_offline() {
    assert_only(&errors_of(&format!(" {{ a: {} }}", "x".repeat(205_000))), "the limit of 204800 bytes");
}

#[test]
fn too_many_files_are_refused() {
    let shop = Shop::new();
    for number in 0..2000 {
        shop.write(&format!("targets/{number}.yaml"), "");
    }
    assert_only(&shop.errors(), "the limit of 2000 files");
}

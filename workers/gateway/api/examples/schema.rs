//! Prints the schema: `cargo run -p mnemose-api --example schema > schema.graphql`.

fn main() {
    print!("{}", mnemose_api::sdl());
}

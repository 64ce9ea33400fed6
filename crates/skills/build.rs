fn main() {
    // A skill that is added to the library is embedded too.
    println!("cargo::rerun-if-changed=library");
}

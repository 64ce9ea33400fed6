fn main() {
    // A skill that is added to the page is embedded too.
    println!("cargo::rerun-if-changed=page");
}

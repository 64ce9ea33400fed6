fn main() {
    // A file that is added to the kit is embedded too.
    println!("cargo::rerun-if-changed=data/kit");
}

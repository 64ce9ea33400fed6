//! Links the binary at a fixed address. Relocating it takes 2 ms, which is paid twice for each tool
//! call and three times for each document. The heap, the stack and the libraries are still random.

fn main() {
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

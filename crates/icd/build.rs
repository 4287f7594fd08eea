fn main() {
    // Our threads and handles outlive `dlclose`, so the library must too.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // Program binaries and the disk cache are tied to the build that wrote them by this hash.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--build-id");
    // The loader exports the same names as we do, and must not stand in for ours.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    println!("cargo::rerun-if-changed=build.rs");
}

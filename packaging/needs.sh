#!/bin/sh
# Names everything that a build needs and this machine lacks, with the command that installs it.
rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
llvm=${LLVM_SYS_221_PREFIX:-$(sed -n 's/^LLVM_SYS_221_PREFIX = "\(.*\)"/\1/p' .cargo/config.toml)}
packages=

# need WHAT DEBIAN-PACKAGES TEST...
need() {
    what=$1 package=$2
    shift 2
    "$@" >/dev/null 2>&1 || { echo "WeftCL's build needs $what." >&2; packages="$packages $package"; }
}

has_rust() {
    command -v cargo && found=$(rustc --version | cut -d' ' -f2) && printf '%s\n' "$rust" "$found" | sort -CV
}

has_archive() {
    test -f "$(cc -print-file-name="$1")"
}

need "Rust $rust or later (with rustup, run 'rustup update stable' instead)" cargo-web has_rust
need "a C compiler, and the static C++ library" build-essential has_archive libstdc++.a
need "LLVM 22's static libraries in $llvm (LLVM_SYS_221_PREFIX names another folder)" llvm-22-dev \
    "$llvm/bin/llvm-config" --link-static --libs nvptxcodegen
need "the static zlib" zlib1g-dev has_archive libz.a
need "the static Zstandard library" libzstd-dev has_archive libzstd.a

if [ -n "$packages" ]; then
    printf 'On Debian, run:\n\n    sudo apt install%s\n\n' "$packages" >&2
    exit 1
fi

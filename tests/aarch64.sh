#!/usr/bin/env bash
# Runs a command where Cargo builds for AArch64 and starts what it built under qemu. `make test-aarch64` uses it.
#
# The first argument is a folder for Debian's arm64 packages, and for the Rust compiler that matches their standard
# library. They are unpacked there, so the system gets no second architecture.
set -euo pipefail
root=$1
shift

if [[ ! -e $root/ready ]]; then
    mkdir -p "$root"/{lists/partial,cache,packages}
    apt=(apt-get -q -o APT::Architectures::=arm64 -o "Dir::State::Lists=$root/lists" -o "Dir::Cache=$root/cache")
    "${apt[@]}" update
    rust=$(apt-cache depends libstd-rust-web-dev | grep -om1 'libstd-rust-web-[0-9.]\+')
    (cd "$root/packages" && "${apt[@]}" download rustc-web libstd-rust-web-dev "$rust" \
        {libstd-rust-web-dev,llvm-22-dev,libzstd-dev,zlib1g-dev,ocl-icd-libopencl1}:arm64)
    for package in "$root"/packages/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    rm -r "$root"/{lists,cache,packages}
    # It describes the folder that it lies in.
    install -D /usr/lib/llvm-22/bin/llvm-config "$root/usr/lib/llvm-22/bin/llvm-config"
    touch "$root/ready"
fi

libraries=$root/usr/lib/aarch64-linux-gnu
export LD_LIBRARY_PATH=$root/usr/lib/x86_64-linux-gnu:$root/usr/lib RUSTC=$root/usr/bin/rustc
export LLVM_SYS_221_PREFIX=$root/usr/lib/llvm-22
export CARGO_BUILD_TARGET=aarch64-unknown-linux-gnu CARGO_TARGET_DIR=$root/target
export CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL=0
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS="-Clink-arg=-L$libraries"
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64 KERNEL_TEST_EMULATOR=qemu-aarch64
export QEMU_CPU=neoverse-n1 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_SET_ENV=LD_LIBRARY_PATH=$libraries
export OCL_ICD_VENDORS=$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/debug/libweftcl.so WEFTCL_CACHE_DIR=
exec "$@"

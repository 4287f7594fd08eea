#!/usr/bin/env bash
# Makes the Debian package from the files in the folder $1, and puts it in the folder $2. They need the glibc $3.
set -euo pipefail
umask 022
built=$1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
tree=$work/weftcl
version=$("$built/weftcl" --version | cut -d' ' -f2)

# The command finds the library beside its real self.
install -Ds -t "$tree/usr/lib/weftcl" "$built/weftcl"
install -Ds -m644 -t "$tree/usr/lib/weftcl" "$built/libweftcl.so"
mkdir -p "$tree"/{DEBIAN,etc/OpenCL/vendors,usr/{bin,share/{doc/weftcl,man/man1}}}
ln -s ../lib/weftcl/weftcl "$tree/usr/bin/weftcl"
# It is no conffile, since that would outlive `apt remove` and name a missing library.
echo /usr/lib/weftcl/libweftcl.so >"$tree/etc/OpenCL/vendors/weftcl.icd"

share=$tree/usr/share
"$built/weftcl" manual "$share/man/man1"
for place in bash:bash-completion/completions/weftcl zsh:zsh/vendor-completions/_weftcl \
    fish:fish/vendor_completions.d/weftcl.fish; do
    "$built/weftcl" completions "${place%:*}" | install -D -m644 /dev/stdin "$share/${place#*:}"
done
cat - LICENSE-MIT "$built/THIRD-PARTY-NOTICES.txt" >"$share/doc/weftcl/copyright" \
    <<<$'WeftCL is under the MIT licence below or /usr/share/common-licenses/Apache-2.0, as you choose.\n'
install -m644 CHANGELOG.md "$share/doc/weftcl/changelog"
install -m644 -t "$share/doc/weftcl" docs/*.md
gzip -9n "$share"/man/man1/* "$share/doc/weftcl/changelog"

(cd "$tree" && find etc usr -type f -print0 | sort -z | xargs -0 md5sum) >"$tree/DEBIAN/md5sums"
cat >"$tree/DEBIAN/control" <<END
Package: weftcl
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The WeftCL maintainers
Installed-Size: $(du -sk "$tree" | cut -f1)
Depends: libc6 (>= $3), libgcc-s1, ocl-icd-libopencl1 | libopencl1
Provides: opencl-icd
Section: libs
Priority: optional
Description: fast OpenCL implementation for the CPU and NVIDIA GPUs
 WeftCL is an OpenCL driver with its own compiler, which specialises each
 kernel on its launches. The weftcl command runs, checks and profiles OpenCL
 programs, and explains why one sees no platform.
END
mkdir -p "$2"
dpkg-deb --root-owner-group -Zxz -z3 --build "$tree" "$2"

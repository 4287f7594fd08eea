"""Writes the licence notices of all that the library and the command link, to the file that is its argument."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import NamedTuple

LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)
SHARED = Path("/usr/share")
# The libraries that crates/llvm/build.rs links, and the Debian packages whose copyright files cover them.
NATIVE = [
    ("LLVM", "Apache-2.0 WITH LLVM-exception", "llvm-22-dev"),
    ("The GNU C++ library", "GPL-3.0-or-later WITH GCC-exception-3.1", "libstdc++6"),
    ("zlib", "Zlib", "zlib1g-dev"),
    ("Zstandard", "BSD-3-Clause OR GPL-2.0-only", "libzstd-dev"),
]
# Debian's copyright files refer to these in place of their text.
COMMON = ["Apache-2.0", "GPL-3"]


class Part(NamedTuple):
    name: str
    licence: str
    files: list[Path]


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def crates() -> Iterator[Part]:
    tree = output("cargo", "tree", "-p", "weft-icd", "-p", "weft-cli", "-e", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = output("cargo", "metadata", "--format-version", "1", "--filter-platform", "host-tuple")
    for package in json.loads(metadata)["packages"]:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            folder = Path(package["manifest_path"]).parent
            files = [path for path in sorted(folder.iterdir()) if LICENCE_FILE.match(path.name) and path.is_file()]
            yield Part(f"{package['name']} {package['version']}", package["license"], files)


def parts() -> Iterator[Part]:
    for name, licence, package in NATIVE:
        yield Part(name, licence, list(SHARED.glob(f"doc/{package}/copyright")))
    toolchain = Path(output("rustc", "--print", "sysroot").strip(), "share/doc")
    files = [*toolchain.glob("rust/COPYRIGHT-library.html"), *toolchain.glob("libstd-rust-*dev/copyright")]
    yield Part("Rust's standard library", "MIT OR Apache-2.0", files)
    yield from crates()
    for name in COMMON:
        yield Part(f"The text of {name}", name, list(SHARED.glob(f"common-licenses/{name}")))


def text_of(file: Path) -> str:
    text = file.read_text(encoding="utf-8", errors="replace")
    if file.suffix == ".html":
        text = re.sub(r"\n\s*\n", "\n\n", unescape(re.sub(r"<[^>]*>", "", text)))
    return text.strip()


def notices() -> Iterator[str]:
    yield "WeftCL's library and command contain the following software."
    first_holder: dict[str, str] = {}
    for part in parts():
        yield f"{'=' * 79}\n{part.name}: {part.licence}\n{'=' * 79}"
        for file in part.files:
            text, holder = text_of(file), f"{file.name} of {part.name}"
            first = first_holder.setdefault(text, holder)
            yield f"[{file.name}]\n{text}" if first == holder else f"[{file.name}] The same as {first}."


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n\n".join(notices()) + "\n", encoding="utf-8")

#!/usr/bin/env python3
"""Time the host API of OpenCL implementations side by side, through C clients.

    host.py latency   ours=PATH pocl=PATH intel=PATH    start-up, memory, launches, reads and writes
    host.py transfers ours=PATH pocl=PATH intel=PATH    copies, fills and maps of buffers, images and SVM
    host.py objects   ours=PATH pocl=PATH intel=PATH    creating and releasing, command buffers, pipes

PATH is an implementation's shared library, and the first one named is compared with the best of the rest.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import contest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["latency", "transfers", "objects"])
    contest.add_arguments(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        client, source = f"{scratch}/{args.what}", Path(__file__).with_name(f"{args.what}.c")
        # Intel's runtime needs the libraries of its environment, which is that of this Python.
        search = f"-Wl,--disable-new-dtags,-rpath,{sys.prefix}/lib"
        subprocess.run(["cc", "-O2", "-Wall", "-Wextra", str(source), "-lOpenCL", search, "-o", client], check=True)
        return contest.compare(args, [client, args.device], "µs")


if __name__ == "__main__":
    sys.exit(main())

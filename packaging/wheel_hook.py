"""Hatchling's hook, which puts the library, the command and the licence notices into a wheel.

It builds them for this machine, unless WEFTCL_BUILT names a folder that has them.
"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NOTICES = "THIRD-PARTY-NOTICES.txt"


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        built = Path(self.root, os.environ.get("WEFTCL_BUILT") or self.build())
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
        build_data["pure_python"] = False
        for name in ("libweftcl.so", "weftcl", NOTICES):
            build_data["force_include"][str(built / name)] = f"weftcl/{name}"

    def build(self) -> Path:
        out = Path(os.environ.get("CARGO_TARGET_DIR", "target"), "release")
        for command in (
            ["sh", "packaging/needs.sh"],
            ["cargo", "build", "--release", "--locked", "-p", "weft-icd", "-p", "weft-cli"],
            [sys.executable, "packaging/notices.py", str(out / NOTICES)],
        ):
            # The command has said what is wrong, and a traceback would bury that.
            if status := subprocess.run(command, cwd=self.root).returncode:
                sys.exit(status)
        return out

"""Becomes the `weftcl` command, which must lie beside its library."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the programs that the command starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("WEFTCL_PYTHON", sys.executable)
    os.execv(os.path.join(os.path.dirname(__file__), "weftcl"), ["weftcl", *sys.argv[1:]])


if __name__ == "__main__":
    main()

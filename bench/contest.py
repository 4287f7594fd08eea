"""Runs one measuring program on each OpenCL implementation in turn, and prints the results side by side."""

from __future__ import annotations

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def implementation(text: str) -> tuple[str, Path]:
    label, _, library = text.partition("=")
    if not Path(library).is_file():
        raise argparse.ArgumentTypeError(f"`{text}` is not LABEL=PATH with the path of a library")
    return label, Path(library).absolute()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("implementations", nargs="*", type=implementation, metavar="LABEL=PATH")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--rounds", type=int, default=2, help="interleaved rounds; each keeps its best")
    parser.add_argument("--need", type=float, default=0, help="exit 1 below this geomean")
    parser.add_argument("--floor", type=float, default=0, help="exit 1 if any ratio is below this")


def measure(command: list[str], library: Path, names: list[str]) -> dict[str, float]:
    """The `NAME COST` lines that `command` prints, with `library` as its only platform and with cold caches.

    Any `names` are passed to it after `--only`. If it crashes on one, a new process does the rest.
    """
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "only.icd").write_text(str(library))
        env = os.environ | {"OCL_ICD_VENDORS": scratch, "XDG_CACHE_HOME": scratch, "CUDA_CACHE_PATH": scratch,
                            "OPENBLAS_NUM_THREADS": "1"}
        only = ["--only", ",".join(names)] if names else []
        child = subprocess.run([*command, *only], env=env, stdout=subprocess.PIPE, text=True, check=False)
    costs = {name: float(cost) for name, cost in map(str.split, child.stdout.splitlines())}
    if child.returncode < 0:
        print(f"{library.name} was killed by {signal.Signals(-child.returncode).name}", file=sys.stderr)
        crashed = 1 + max((place for place, name in enumerate(names) if name in costs), default=-1)
        if rest := names[crashed + 1:]:
            costs |= measure(command, library, rest)
    return costs


def compare(args: argparse.Namespace, command: list[str], unit: str, families: dict[str, str] | None = None) -> int:
    """Print a row for each name in `families`, or else for each that was measured, and give the exit status."""
    libraries = dict(args.implementations)
    if not libraries:
        sys.exit("name at least one implementation, as LABEL=PATH")
    best: dict[str, dict[str, float]] = {label: {} for label in libraries}
    for _ in range(args.rounds):
        for label, library in libraries.items():
            for name, cost in measure(command, library, list(families or [])).items():
                best[label][name] = min(cost, best[label].get(name, cost))

    families = families or {name: "" for costs in best.values() for name in costs}
    titles = {name: f"{family:<10} {name}".lstrip() for name, family in families.items()}
    width = max(map(len, [unit, *titles.values()]))
    ours, *peers = libraries
    print(f"{unit:<{width}}" + "".join(f"{label:>12}" for label in libraries) + "   best peer / " + ours)
    ratios = {}
    for name, title in titles.items():
        rivals = [best[peer][name] for peer in peers if name in best[peer]]
        if rivals and name in best[ours]:
            ratios[name] = min(rivals) / best[ours][name]
        cells = "".join(f"{costs[name]:12.3f}" if name in costs else f"{'no result':>12}" for costs in best.values())
        print(f"{title:<{width}}{cells}" + (f"{ratios[name]:10.2f}" if name in ratios else ""))

    failed = len(titles) - len(best[ours])
    if not ratios:
        print(f"failed {failed}")
        return int(failed > 0 or not titles)
    means = {family: statistics.geometric_mean(ratios[name] for name in ratios if families[name] == family)
             for family in (families[name] for name in ratios)}
    if len(means) > 1:
        print("geomean by family: " + ", ".join(f"{family} {mean:.2f}" for family, mean in means.items()))
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(f"geomean {mean:.2f}, median {statistics.median(ratios.values()):.2f}, "
          f"worst {ratios[worst]:.2f} ({worst}), failed {failed}")
    return int(failed > 0 or mean < args.need or ratios[worst] < args.floor)

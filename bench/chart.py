#!/usr/bin/env python3
"""Prints the README's chart, from the tables of core workloads in docs/performance.md.

    python3 bench/chart.py > docs/speed.svg
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/performance.md"
PANELS = [("CPU", "the better of Intel and PoCL", "#2b6cb0"), ("GPU", "NVIDIA's OpenCL", "#2f855a")]
WIDTH, PANEL_HEIGHT, LEFT, BAR_PITCH = 840, 130, 48, 28
PIXELS_PER_DECADE = 36


def ratios(device: str) -> dict[str, float]:
    section = PAGE.read_text().split(f"\n## {device}\n")[1].split("### Core workloads")[1].split("\n#")[0]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"(?m)^\|.*", section))
    return {row[0]: float(row[header.index("Ratio")]) for row in rows}


def panel(title: str, colour: str, base: int, bars: list[float]) -> Iterator[str]:
    """Bars on a logarithmic scale, from a tie at the height `base`."""
    yield f'<text x="{WIDTH - 12}" y="{base - 96}" font-size="13" font-weight="bold" text-anchor="end">{title}</text>'
    for decade in range(3):
        y = base - decade * PIXELS_PER_DECADE
        yield f'<path d="M{LEFT} {y}H{WIDTH - 12}" stroke="#ddd"/>'
        yield f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{10**decade}x</text>'
    for index, ratio in enumerate(bars):
        x, top = LEFT + 18 + index * BAR_PITCH, base - math.log10(ratio) * PIXELS_PER_DECADE
        label = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 1 else f"{ratio:.2f}"
        yield f'<path d="M{x} {base}V{top:.1f}" stroke="{colour}" stroke-width="20"/>'
        yield f'<text x="{x}" y="{min(top, base) - 4:.1f}" text-anchor="middle">{label}</text>'


def chart() -> Iterator[str]:
    first = ratios(PANELS[0][0])
    names, bottom = sorted(first, key=lambda name: -first[name]), len(PANELS) * PANEL_HEIGHT - 10
    size = f'width="{WIDTH}" height="{bottom + 80}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11" fill="#222">'
    yield f'<rect {size} fill="white"/>'
    for index, (device, peer, colour) in enumerate(PANELS):
        of_device, base = ratios(device), (index + 1) * PANEL_HEIGHT - 10
        yield from panel(f"{device}: times as fast as {peer}", colour, base, [of_device[name] for name in names])
    for index, name in enumerate(names):
        place = f"translate({LEFT + 22 + index * BAR_PITCH} {bottom + 12}) rotate(-45)"
        yield f'<text transform="{place}" text-anchor="end">{name}</text>'
    yield "</svg>"


if __name__ == "__main__":
    print(*chart(), sep="\n")

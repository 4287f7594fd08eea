"""What `weftcl profile` adds to the wall time of an iteration, with its report, by the length of a step.

    python bench/profiling.py target/release/weftcl [cpu|gpu]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ITEMS = {"cpu": [1 << 10, 1 << 16, 1 << 19, 1 << 23], "gpu": [1 << 10, 1 << 22, 1 << 25, 1 << 28]}
RUN_SECONDS = 0.4
ROUNDS = 7


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(weftcl: str, device: str = "cpu") -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "steps")
        subprocess.run(["cc", "-O2", Path(__file__).with_name("steps.c"), "-lOpenCL", "-o", program], check=True)
        ways = [["run"], ["profile"], ["profile", "--trace", f"{folder}/trace.json"]]
        print(f"{'step':>12} {'profile':>8} {'--trace':>8}")
        for items in ITEMS[device]:
            client, steps = [program, device, items], 40
            start_up = min(seconds(weftcl, "run", *client, 10) for _ in range(2))
            while (step := (seconds(weftcl, "run", *client, steps) - start_up) / steps) * steps < RUN_SECONDS / 4:
                steps *= 4
            steps = int(RUN_SECONDS / step)
            rounds = [[seconds(weftcl, *way, *client, steps) for way in ways] for _ in range(ROUNDS)]
            added = [statistics.median(times[way] / times[0] for times in rounds) - 1 for way in (1, 2)]
            step = (statistics.median(times[0] for times in rounds) - start_up) / steps
            print(f"{step * 1e6:9.1f} µs {added[0]:8.1%} {added[1]:8.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

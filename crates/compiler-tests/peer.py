"""Runs kernel tests on another OpenCL implementation, and compares its results with the interpreter's.

The interpreter and the compiled code share a front end, so only another compiler shows faults in that.

    OCL_ICD_VENDORS=DIR python peer.py KERNEL_TEST FILE...
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}


def argument(given: dict[str, Any], kind: Any, objects: list[bytes], buffers: list[cl.Buffer]) -> Any:
    if "Local" in given:
        return cl.LocalMemory(given["Local"]["bytes"])
    if "Pointer" in given:
        if given["Pointer"]["offset"]:
            raise NotImplementedError("a pointer into the middle of a buffer")
        return (objects if "Bytes" in kind else buffers)[given["Pointer"]["object"]]
    if "Scalar" in kind:
        return given["Bits"].to_bytes(int(kind["Scalar"]["scalar"][1:]) // 8, "little")
    raise NotImplementedError("a null pointer")


def differences(queue: cl.CommandQueue, source: str, test: dict[str, Any]) -> Iterator[str]:
    kernel = cl.Kernel(cl.Program(queue.context, source).build(test["options"] + " -w"), test["kernel"])
    objects = [bytes(entry["bytes"]) for entry in test["objects"]]
    for launch in test["launches"]:
        buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data) for data in objects]
        for index, (given, param) in enumerate(zip(test["arguments"], test["params"], strict=True)):
            kernel.set_arg(index, argument(given, param["kind"], objects, buffers))
        cl.enqueue_nd_range_kernel(queue, kernel, launch["global"], launch["local"], launch["offset"])
        for entry, buffer, result in zip(test["objects"], buffers, launch["results"], strict=True):
            ours = np.frombuffer(bytes(result), FLOATS.get(entry["type"], np.uint8))
            theirs = np.empty_like(ours)
            cl.enqueue_copy(queue, theirs, buffer)
            if not np.allclose(theirs, ours, test["tolerance"], test["tolerance"], equal_nan=True):
                yield entry["name"]


def main(kernel_test: str, *paths: str) -> int:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    counts = {"agree": 0, "differ": 0, "were skipped": 0}
    for path in paths:
        test = json.loads(subprocess.check_output([kernel_test, "export", path]))
        try:
            wrong = sorted(set(differences(queue, Path(path).read_text(), test)))
        except (NotImplementedError, cl.Error) as error:
            print(f"{path}: skipped: {str(error).splitlines()[0]}", flush=True)
            counts["were skipped"] += 1
            continue
        if wrong:
            print(f"{path}: differs in {', '.join(wrong)}", flush=True)
        counts["differ" if wrong else "agree"] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
    return counts["differ"] > 0 or counts["agree"] == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

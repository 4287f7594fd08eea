"""Finds the start of the longest Collatz chain, block by block, on a Dask cluster.

    python collatz_dask.py [SCHEDULER]

Without a scheduler's address, it starts two worker processes on this machine. The client builds the program once,
and the workers get its binary.
"""

import os
import sys

import numpy as np
import pyopencl as cl
from distributed import Client, Future, LocalCluster, WorkerPlugin, get_worker

BLOCK, BLOCKS = 1 << 16, 64
SOURCE = """
kernel void chain_lengths(global uint *lengths, ulong first) {
    uint length = 1;
    for (ulong n = first + get_global_id(0); n > 1; length++) n = n % 2 ? 3 * n + 1 : n / 2;
    lengths[get_global_id(0)] = length;
}
"""


class Searcher(WorkerPlugin):
    """Dask sends a plugin to every worker, also to one that joins later or takes a lost one's place."""

    name = "searcher"

    def __init__(self) -> None:
        self.binary = cl.Program(cl.create_some_context(interactive=False), SOURCE).build().binaries[0]

    def setup(self, worker: object) -> None:
        context = cl.create_some_context(interactive=False)
        self.queue = cl.CommandQueue(context)
        self.program = cl.Program(context, [self.queue.device], [self.binary]).build()

    def longest_in(self, block: int) -> tuple[int, int]:
        """The length and the start of the block's longest chain."""
        lengths = np.empty(BLOCK, np.uint32)
        buffer = cl.Buffer(self.queue.context, cl.mem_flags.WRITE_ONLY, lengths.nbytes)
        # A kernel object holds its arguments, so tasks that run at once each need their own.
        cl.Kernel(self.program, "chain_lengths")(self.queue, (BLOCK,), None, buffer, np.uint64(block * BLOCK))
        cl.enqueue_copy(self.queue, lengths, buffer)
        return int(lengths.max()), block * BLOCK + int(lengths.argmax())


def search(block: int) -> tuple[int, int]:
    return get_worker().plugins[Searcher.name].longest_in(block)


def submit(client: Client) -> list[Future]:
    client.register_plugin(Searcher())
    return client.map(search, range(BLOCKS))


def two_workers() -> LocalCluster:
    # Dask runs one task at a time in each, and WeftCL spreads that task over half of the cores.
    threads = {"WEFTCL_THREADS": str(max(len(os.sched_getaffinity(0)) // 2, 1))}
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=threads)


def report(client: Client) -> None:
    length, start = max(client.gather(submit(client)))
    print(f"below {BLOCK * BLOCKS}, the longest chain starts at {start} and has {length} numbers")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        with Client(sys.argv[1]) as client:
            report(client)
    else:
        with two_workers() as cluster, Client(cluster) as client:
            report(client)

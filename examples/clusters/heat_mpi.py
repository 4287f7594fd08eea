"""Heat spreads over a plate. Each MPI rank owns a band of rows, and trades its edge rows with its neighbours.

    mpiexec -n 2 python heat_mpi.py

The digest that it prints is the same for any number of ranks.
"""

import hashlib

import numpy as np
import pyopencl as cl
from mpi4py import MPI

ROWS, COLUMNS, STEPS = 500, 512, 200
SOURCE = """
// A band has one more row at each end: the halo, which holds a neighbour's edge.
kernel void spread(global float *next, global const float *now) {
    int x = get_global_id(0), columns = get_global_size(0), i = (get_global_id(1) + 1) * columns + x;
    float left = x > 0 ? now[i - 1] : 0, right = x < columns - 1 ? now[i + 1] : 0;
    next[i] = 0.2f * (now[i] + left + right + now[i - columns] + now[i + columns]);
}
"""


def trade_halos(world: MPI.Comm, queue: cl.CommandQueue, band: cl.Buffer, rows: int) -> None:
    above = world.rank - 1 if world.rank > 0 else MPI.PROC_NULL
    below = world.rank + 1 if world.rank + 1 < world.size else MPI.PROC_NULL
    # On the CPU a mapping copies nothing. The plate's own ends get no message, and stay cold.
    flags = cl.map_flags.READ | cl.map_flags.WRITE
    mapped, _ = cl.enqueue_map_buffer(queue, band, flags, 0, (rows + 2, COLUMNS), np.float32)
    with mapped.base:
        world.Sendrecv(mapped[1], above, recvbuf=mapped[-1], source=below)
        world.Sendrecv(mapped[-2], below, recvbuf=mapped[0], source=above)


def main() -> None:
    world = MPI.COMM_WORLD
    context = cl.create_some_context(interactive=False)
    queue, spread = cl.CommandQueue(context), cl.Program(context, SOURCE).build().spread

    own_rows = np.array_split(np.arange(ROWS), world.size)[world.rank]
    band = np.zeros((len(own_rows) + 2, COLUMNS), np.float32)
    band[1:-1] = own_rows[:, None] * np.arange(COLUMNS) % 101
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    now, after = (cl.Buffer(context, flags, hostbuf=band) for _ in range(2))
    for _ in range(STEPS):
        trade_halos(world, queue, now, len(own_rows))
        spread(queue, (COLUMNS, len(own_rows)), None, after, now)
        now, after = after, now
    cl.enqueue_copy(queue, band, now)

    bands, threads = world.gather(band[1:-1]), world.gather(queue.device.max_compute_units)
    if world.rank == 0:
        plate = np.concatenate(bands)
        print("threads of each rank:", *threads)
        print(f"mean {plate.mean():.3f}, digest {hashlib.sha256(plate.tobytes()).hexdigest()[:16]}")


if __name__ == "__main__":
    main()

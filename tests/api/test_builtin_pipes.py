"""The pipe built-ins."""

import itertools

import pyopencl as cl
import pytest

from raw_api import download

READ_WRITE = cl.mem_flags.READ_WRITE
# Each moves one packet for each work-item, and leaves `status` as it is if the pipe has no room or no packets.
WAYS = {
    "plain": "status = VERB(, _pipe)(p, &packet);",
    "reserved": """
        reserve_id_t id = VERB(reserve_, _pipe)(p, 1);
        if (is_valid_reserve_id(id)) {
            status = VERB(, _pipe)(p, id, 0, &packet);
            VERB(commit_, _pipe)(p, id);
        }""",
    "work_group": """
        reserve_id_t id = VERB(work_group_reserve_, _pipe)(p, get_local_size(0));
        if (is_valid_reserve_id(id)) {
            status = VERB(, _pipe)(p, id, get_local_id(0), &packet);
            VERB(work_group_commit_, _pipe)(p, id);
        }""",
}


@pytest.mark.parametrize("way", WAYS)
def test_packets_go_round_a_pipe_that_fills_and_empties(context, queue, build, way):
    def mover(verb):
        source = f"""
            #define VERB(before, after) before##{verb}##after
            kernel void move({verb}_only pipe int2 p, global int *moved) {{
                int status = -1, i = get_global_id(0);
                int2 packet = (int2)(i, 3 * i);
                {WAYS[way]}
                moved[i] = status == 0 ? packet.y - 2 * packet.x : -1;
            }}"""
        return build(source, "-cl-std=CL2.0")

    def move(kernel, count):
        buffer = cl.Buffer(context, READ_WRITE, 4 * count)
        kernel(queue, (count,), (10,), pipe, buffer)
        moved = download(queue, buffer)
        return moved[moved != -1].tolist()

    pipe, write, read = cl.Pipe(context, READ_WRITE, 8, 70, ()), mover("write"), mover("read")
    for offered, taken in (50, 50), (100, 70), (30, 30):
        written = move(write, offered)
        assert len(written) == taken
        assert sorted(move(read, 120)) == written


def test_neighbours_reserve_different_numbers_of_packets(context, queue, build):
    source = """
        kernel void fill(write_only pipe int p) {
            int i = get_global_id(0);
            reserve_id_t id = reserve_write_pipe(p, 1 + i % 3);
            for (int k = 0; k <= i % 3; k++) write_pipe(p, id, k, &i);
            commit_write_pipe(p, id);
        }"""
    drain = "kernel void drain(read_only pipe int p, global int *out) { while (read_pipe(p, out) == 0) out++; }"
    pipe, out = cl.Pipe(context, READ_WRITE, 4, 60, ()), cl.Buffer(context, READ_WRITE, 4 * 60)
    build(source, "-cl-std=CL2.0")(queue, (30,), (30,), pipe)
    build(drain, "-cl-std=CL2.0")(queue, (1,), None, pipe, out)
    runs = [(i, len(list(run))) for i, run in itertools.groupby(download(queue, out).tolist())]
    assert sorted(runs) == [(i, 1 + i % 3) for i in range(30)]

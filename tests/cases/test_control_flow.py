"""Barriers and loops in awkward places."""


import numpy as np

from harness import GROUP, GROUPS, each, expect, rotated, run_groups, sample


def test_barrier_in_conditional():
    """Groups may take different branches, each with barriers of its own."""
    got = run_groups("""
        if (g % 3 == 0) { SWAP(1); x += l; }
        else if (g % 3 == n) { x *= 2; SWAP(2); if (l & 1) x += 7; SWAP(3); }
        if (l == 0) x += 1000;""", 1)
    want, lane = sample(), np.arange(GROUP, dtype=np.uint32)
    want[0::3] = rotated(want[0::3], 1) + lane
    want[1::3] = rotated(rotated(want[1::3] * 2, 2) + lane % 2 * 7, 3)
    want[:, 0] += 1000
    expect(got, want)


def test_barrier_in_nested_loops():
    """Code around conditional barriers in nested loops runs once per iteration."""
    got = run_groups("""
        for (uint i = 0; i < g; i++)
            for (uint j = 0; j < n; j++) {
                x += i;
                if (j > i) SWAP(1);
                if (g & 1) SWAP(j);
                x = x * 3 + l;
            }""", 3)
    want, lane = sample(), np.arange(GROUP, dtype=np.uint32)
    for g in range(GROUPS):
        for i in range(g):
            for j in range(3):
                want[g] = rotated(want[g] + i, (j > i) + g % 2 * j) * 3 + lane
    expect(got, want)


def test_barrier_after_early_return():
    """A whole group may return before a barrier, and single items after the last."""
    got = run_groups("""
        if (g == n) return;
        SWAP(1);
        if (get_global_id(0) >= 4 * get_local_size(0)) return;
        SWAP(2);
        if (l % 3 == 0) return;
        x += 1;""", 1)
    want, stores = sample(), np.arange(GROUP) % 3 != 0
    for g in (0, 2, 3):
        want[g] = np.where(stores, rotated(want[g], 3) + 1, want[g])
    expect(got, want)


def test_barrier_loop_with_break():
    """Break and continue on a value shared through local memory keep a group in step."""
    got = run_groups("""
        for (uint i = 0; i < n; i++) {
            if (l == i % get_local_size(0)) tile[0] = x;
            SYNC;
            uint vote = tile[0];
            SYNC;
            if (vote % 11 == 0) break;
            if (vote % 2) { x += l; continue; }
            SWAP(1);
            x += i;
        }""", 40)
    want, lane = sample(), np.arange(GROUP, dtype=np.uint32)
    for x in want:
        for i in range(40):
            vote = x[i % GROUP]
            if vote % 11 == 0:
                break
            x[:] = x + lane if vote % 2 else rotated(x, 1) + i
    expect(got, want)


def test_atomic_retry_between_barriers():
    """Compare-and-swap retry loops between barriers finish and lose no update."""
    got = run_groups("""
        volatile local uint *sum = tile;
        if (l == 0) *sum = 0;
        for (uint i = 0; i < n; i++) {
            SYNC;
            uint guess = 0, seen;
            while ((seen = atomic_cmpxchg(sum, guess, guess + x)) != guess) guess = seen;
        }
        SYNC;
        x = *sum;""", 3)
    expect(got, np.repeat(3 * sample().sum(axis=1), GROUP))


def test_irreducible_loop():
    """Beyond the spec: a loop with two entries works, with or without a barrier inside."""
    def check(variant):
        enter_late, step = variant
        got = run_groups(f"""
            uint i = 0;
            if ({enter_late} & 1) goto late;
            early: x = x * 3 + 1;
            late: {step}; x ^= i;
            if (++i < n) goto early;""", 7)
        x, (g, lane) = sample(), np.indices((GROUPS, GROUP))
        late = (lane if enter_late == "l" else g) % 2 == 1
        for i in range(7):
            x = np.where(late & (i == 0), x, x * 3 + 1)
            x = (rotated(x, 1) if step else x) ^ i
        expect(got, x)

    each({"entry per item": ("l", ""), "entry per group": ("g", "SWAP(1)")}, check)


def test_many_conditional_barriers():
    """Beyond the spec: 40 conditional exchanges in a row compile within the time-out."""
    steps = [f"if ((n + g) >> {i % 13} & 1) {{ SWAP({i}); x += l; }}" for i in range(40)]
    got = run_groups("\n".join(steps), 5421)
    want, lane = sample(), np.arange(GROUP, dtype=np.uint32)
    for g in range(GROUPS):
        for i in range(40):
            if (5421 + g) >> i % 13 & 1:
                want[g] = rotated(want[g], i) + lane
    expect(got, want)

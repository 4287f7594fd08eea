"""Source, options and binaries."""

from pathlib import Path

import numpy as np
import pyopencl as cl

from harness import Client, check_stores, each, expect, expect_build_error, fork, join, summary


def test_source_encodings():
    """Beyond the spec: a byte-order mark, CRLF and comments in any encoding are accepted."""
    s = Client()
    text = "// {0}\n#define N 42\nkernel void k(global uint *d) {{ /* {0} */ *d = N; }}\n"
    latin, chinese = "gr\u00f6\u00dfe caf\u00e9", "\u8ba1\u7b97\u7ed3\u679c"
    each({"byte-order mark": text.format("").encode("utf-8-sig"),
          "CRLF": text.format("").replace("\n", "\r\n").encode(),
          "Latin-1": text.format(latin).encode("latin-1"),
          "Chinese in UTF-8": text.format(chinese).encode("utf-8"),
          "Chinese in GBK": text.format(chinese).encode("gbk")},
         lambda source: check_stores(s, source, [42]))


def test_include_path_with_spaces():
    """A quoted -I directory may contain spaces and words that look like options."""
    s = Client()

    def check(name):
        Path(name).mkdir()
        Path(name, "value.h").write_text(f"#define VALUE {len(name)}\n")
        check_stores(s, '#include "value.h"\nkernel void k(global uint *d) { *d = VALUE; }',
                     [len(name)], f'-I "{Path(name).resolve()}"')

    each({name: name for name in ["my headers", "two  spaces", "old -g -w copy"]}, check)


def test_define_with_quotes():
    """Beyond the spec: in -D, double quotes group words and escaped ones make a string."""
    s = Client()
    each({"grouping": ('-D V="40 + 2"', "V", 42),
          "string": (r'-D V=\"abc\"', "sizeof(V)", 4),
          "character": ("-D V='*'", "V", ord("*"))},
         lambda v: check_stores(s, f"kernel void k(global uint *d) {{ *d = {v[1]}; }}",
                                [v[2]], v[0]))


def test_deep_parentheses():
    """Bad input: 100,000 nested parentheses give a build error, not a crash."""
    nest = "(" * 100_000 + "1" + ")" * 100_000
    expect_build_error(f"kernel void k(global uint *d) {{ *d = {nest}; }}")


def test_exponential_macro():
    """Bad input: a macro that expands to 2**40 terms gives a build error, not a hang."""
    macros = "".join(f"#define M{i + 1} M{i} + M{i}\n" for i in range(40))
    expect_build_error(f"#define M0 1\n{macros}kernel void k(global uint *d) {{ *d = M40; }}")


def test_truncated_binary():
    """Bad input: a whole binary loads, and one cut short gives CL_INVALID_BINARY."""
    def load(s, binary):
        return cl.Program(s.context, [s.device], [binary]).build()

    def save():
        s = Client()
        program = cl.Program(s.context, "kernel void k(global uint *d) { *d = 42; }").build()
        binary = program.binaries[0]
        expect(s.run(cl.Kernel(load(s, binary), "k"), np.zeros(1, np.uint32)), [42])
        Path("binary").write_bytes(binary)

    def reject(length):
        try:
            load(Client(), whole[:length])
        except cl.Error as error:
            assert error.code == cl.status_code.INVALID_BINARY, summary(error)
        else:
            raise AssertionError("the binary was accepted")

    join(fork(save))
    whole = Path("binary").read_bytes()
    each({"first 16 bytes": 16, "first half": len(whole) // 2, "all but 8 bytes": len(whole) - 8},
         lambda length: join(fork(reject, length, limit_s=5)))

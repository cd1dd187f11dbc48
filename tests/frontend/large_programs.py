"""Programs at and beyond each limit, and a process that translates them on a thread, with little to spare.

It takes the size of the stack in KiB, then any NAME=SIZE. It prints the outcomes by import and by command.
"""

import inspect
import json
import resource
import sys
import threading
from pathlib import Path

import numpy as np
import pyker as pk
from pyker import _native


def kernel(lines, arrays="a", name="work", size="out.size"):
    body = ["i = clrt.get_global_id(0)", "x = out[i]", *lines, "out[i] = x"]
    heading = f"@kernel\n@bind('global_work_size', '{size}')\ndef {name}({arrays}, out):\n"
    return heading + "".join(f"    {line}\n" for line in body)


def helpers(count, result, first="x + 1", argument="x"):
    """Each but the first gives `result`, in which F is the one before."""
    text = "".join(f"def f{k + 1}(x): return {result.replace('F', f'f{k}')}\n" for k in range(count))
    return f"def f0(x): return {first}\n{text}" + kernel([f"x = f{count}({argument})"])


def nested(count, heading):
    return kernel([*(" " * k + heading.replace("K", str(k)) for k in range(count)), " " * count + "x += 1"])


def each(count, text, separator):
    return separator.join(text.replace("K", str(k)) for k in range(count))


PROGRAMS = {
    "sum": lambda n: kernel(["x = " + each(n, "x", " + ")]),
    "integer_sum": lambda n: kernel(["m = np.int32(x)", "x = " + each(n, "m * K", " + ")]),
    "bound_sum": lambda n: kernel([], size=each(n, "out.size", " + ")),
    "array_sum": lambda n: kernel([f"x = ({each(n, 'a', ' + ')}).sum()"]),
    "attributes": lambda n: kernel([f"x = a{'.T' * n}[i]"]),
    "calls": lambda n: kernel([f"x = {'abs(' * n}x{')' * n}"]),
    "and": lambda n: kernel([f"if {each(n, 'a[i + K] > 0', ' and ')}: x = 1"]),
    "conditional": lambda n: kernel([f"x = {each(n, 'K if x > K else', ' ')} x"]),
    "in": lambda n: kernel([f"if i in ({each(n, '2 * K', ', ')}): x = 1"]),
    "elif": lambda n: kernel(["if x < 0: x = 1", *(f"elif x < {k}: x = a[{k}]" for k in range(n))]),
    "match": lambda n: kernel(["match i:", *(f" case {k}: x = a[{k}]" for k in range(n))]),
    "pattern": lambda n: kernel(["match i:", f" case {'[' * n}1{']' * n}: x = 1"]),
    "blocks": lambda n: nested(n, "if x > K:"),
    "written_out": lambda n: nested(n, "for jK in (1, 2, 3, 4, 5, 6, 7, 8):").replace(
        "x += 1", "y = 1,2,3,4"
    ),
    "clauses": lambda n: kernel([f"x = sum(x {each(n, 'for j in range(len(a))', ' ')})"]),
    "deep_tuple": lambda n: kernel(["t = x", *["t = (t,)"] * n]),
    "doubling_tuple": lambda n: kernel(["t = x", *["t = (t, t)"] * n]),
    "repeated_tuple": lambda n: kernel([f"t = (((x,) * {n},) * {n},) * {n}"]),
    "doubling_string": lambda n: kernel(["s = 'ab'", *["s = s + s"] * n]),
    "call_chain": lambda n: helpers(n, "F(x) + 1"),
    "doubling_calls": lambda n: helpers(n, "F(x) * F(x + 1)"),
    "doubling_errors": lambda n: helpers(n, "(F(x), F(x))", first="missing"),
    "doubling_versions": lambda n: helpers(n, "F(2 * x) + F(2 * x + 1)", argument="1"),
    "long_helper": lambda n: helpers(n, "F(x) * F(x + 1)", first=each(300, "x", " + ")),
    "arguments": lambda n: kernel([f"x = max({each(n, 'x * K', ', ')})"]),
    "parameters": lambda n: kernel((f"x += p{k}[i]" for k in range(n)), arrays=each(n, "pK", ", ")),
    "made_rank": lambda n: kernel([f"x = np.zeros((1,) * {n}).size"]),
    "view_rank": lambda n: kernel([f"x = np.zeros(1)[(None,) * {n}].size"]),
    "errors": lambda n: kernel(f"out[i] = missing{k}" for k in range(n)),
}


def by_import(text):
    try:
        work = pk.from_source(text).work
    except (SyntaxError, RecursionError, MemoryError):
        return lambda: "Python refuses it"

    def translate():
        try:
            work.source(*(np.ones(4, np.float32) for _ in inspect.signature(work).parameters))
        except (pk.CompileError, ValueError) as error:
            return str(error)
        return ""

    return translate


def by_command(text):
    Path("k.py").write_text(text)
    return lambda: _native.run_command([b"compile", b"k.py", b"--dtype", b"float32"])[2]


def on_a_thread(action):
    outcome = []
    thread = threading.Thread(target=lambda: outcome.append(action()))
    thread.start()
    thread.join()
    return outcome[0]


def cap_memory(more):
    """From what is mapped now, since a driver or a sanitizer may have reserved any amount."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + more, mapped + more))


def main(stack, *cases):
    imports = "import numpy as np\nfrom pyker import bind, clrt, kernel\n"
    by_import(imports + kernel([]))()
    cap_memory(2 << 30)
    resource.setrlimit(resource.RLIMIT_CPU, (200, resource.getrlimit(resource.RLIMIT_CPU)[1]))
    threading.stack_size(int(stack) << 10)
    for case in cases:
        name, size = case.split("=")
        text = imports + PROGRAMS[name](int(size))
        print(json.dumps([case, *(on_a_thread(way(text)) for way in (by_import, by_command))]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

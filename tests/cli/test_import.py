"""`pyker import`, and the modules that it writes, on a real OpenCL device."""

import importlib.util
import inspect
import os
from pathlib import Path
from types import ModuleType

import numpy as np
import pyker as pk
import pytest
from pyker import _native, bind, clrt, kernel

LEGACY = r"""
#include "types.h"
#include <factor.h>

/// Scales, then shifts.
real affine(real x, real by) { return FACTOR * x + by; }
static float4 lambda(float4 in) { return in.wzyx; }
void copy_one(global const int* from, global int* to, int i) { to[i] = from[i] + OFFSET; }

kernel void transform(global real* out, constant real* in, real by, int2 range) {
  int i = get_global_id(0);
  if (i >= range.x && i < range.y) out[i] = affine(in[i], by);
}

kernel __attribute__((reqd_work_group_size(4, 1, 1))) void reverse(global int* a, local int* tile) {
  tile[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] = tile[3 - get_local_id(0)];
}

kernel void fill(global Outer* all, Inner given) {
  size_t i = get_global_id(0);
  global Outer* o = all + i;
  o->flag = 1 + i;
  o->place = (float3)(1, 2, 3);
  o->inner[1] = given;
  o->corners[1] = (int3)(4, 5, 6);
  o->tight.a = 7;
  o->tight.b = 8;
  o->colour = BLUE;
  o->grid[1][2] = 9;
  o->hidden = 10;
  o->unnamed.x = 11;
  o->far = 12;
}

kernel void pun(global union Bits* bits) { bits[get_global_id(0)].number = 1.0f; }
"""
TYPES = """
typedef float real;
enum Colour { RED = -1, GREEN, BLUE = 1 << 20 };
typedef struct InnerTag { char a; long b; } Inner;
typedef struct {
  uchar flag;
  float3 place;
  Inner inner[2];
  int3 corners[2];
  struct __attribute__((packed)) Tight { char a; int b; } tight;
  enum Colour colour;
  short grid[2][3];
  struct { char before; ushort hidden; };
  struct { int x; } unnamed;
  char far __attribute__((aligned(64)));
} Outer;
union Bits { float number; uint word; };
"""


def pyker_import(*arguments: str | Path) -> tuple[int, str, str]:
    return _native.run_command([b"import", *map(os.fsencode, arguments)])


def load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("imported", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def imported(folder: Path, text: str) -> tuple[ModuleType, str]:
    """The module, and the notes."""
    (folder / "k.cl").write_text(text, encoding="utf-8")
    status, _, notes = pyker_import(folder / "k.cl")
    assert status == 0, notes
    return load(folder / "k_cl.py"), notes


@pytest.fixture(scope="module")
def legacy(tmp_path_factory: pytest.TempPathFactory) -> ModuleType:
    """From a project that has been moved since."""
    project = tmp_path_factory.mktemp("import") / "project"
    files = {"src/old.cl": LEGACY, "src/types.h": TYPES, "my headers/factor.h": "#define FACTOR 3\n"}
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    flags = "-DOFFSET=(2 + 3)", "-I", project / "my headers", "-o", project / "python" / "old.py"
    status, _, notes = pyker_import(project / "src" / "old.cl", *flags)
    assert status == 0, notes
    return load(project.rename(project.with_name("moved")) / "python" / "old.py")


def test_launchers_run_the_kernels(legacy: ModuleType) -> None:
    a, out = np.arange(8, dtype=np.float32), pk.zeros(8, np.float32)
    legacy.transform(out, in_=a, by=0.5, range=(0, 6), global_work_size=6, global_work_offset=2)
    np.testing.assert_array_equal(out.get(), np.where((a >= 2) & (a < 6), 3 * a + 0.5, 0))
    with pytest.raises(TypeError, match="float"):
        legacy.transform(out, a.astype(np.int32), 0.5, (0, 6), global_work_size=6)


def test_a_required_group_size_is_the_default(legacy: ModuleType) -> None:
    a = np.arange(8, dtype=np.int32)
    legacy.reverse(a, pk.LocalMemory(16), global_work_size=8)
    assert a.tolist() == [3, 2, 1, 0, 7, 6, 5, 4]


def test_dtypes_have_the_layout_of_the_device(legacy: ModuleType) -> None:
    got, wanted = np.zeros(3, legacy.Outer), np.zeros(3, legacy.Outer)
    legacy.fill(got, np.array([(-3, 2**40)], legacy.Inner)[0], global_work_size=3)
    wanted["flag"], wanted["place"], wanted["colour"] = [1, 2, 3], [1, 2, 3], legacy.BLUE
    wanted["inner"][:, 1], wanted["tight"] = (-3, 2**40), (7, 8)
    wanted["corners"][:, 1, :3], got["corners"][..., 3] = [4, 5, 6], 0
    wanted["grid"][:, 1, 2], wanted["hidden"], wanted["unnamed"]["x"], wanted["far"] = 9, 10, 11, 12
    np.testing.assert_array_equal(got, wanted)
    assert legacy.InnerTag is legacy.Inner and legacy.Tight.itemsize == 5
    assert (legacy.RED, legacy.GREEN, legacy.Outer["colour"]) == (-1, 0, np.int32)


def test_the_fields_of_a_union_overlap(legacy: ModuleType) -> None:
    bits = np.zeros(2, legacy.Bits)
    legacy.pun(bits, global_work_size=2)
    assert bits["word"].tolist() == [0x3F800000] * 2


def test_records_of_the_right_size_but_another_layout_are_refused(legacy: ModuleType) -> None:
    swapped = np.zeros(1, np.dtype([("b", "i8"), ("a", "i1")], align=True))
    with pytest.raises(TypeError, match="given must have the dtype"):
        legacy.fill(np.zeros(1, legacy.Outer), swapped[0], global_work_size=1)


def test_kernels_call_the_functions(legacy: ModuleType) -> None:
    affine, reverse, copy_one = legacy.affine, legacy.lambda_, legacy.copy_one

    @kernel
    @bind("global_work_size", "x.size")
    def use(x, source, target):
        i = clrt.get_global_id(0)
        x[i] = affine(x[i], 1.0) + reverse(pk.float4(1, 2, 3, 4)).x
        copy_one(source, target, i)

    x, source, target = np.arange(4, dtype=np.float32), np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    use(x, source, target)
    assert x.tolist() == [5, 8, 11, 14] and target.tolist() == [5, 6, 7, 8]
    assert affine.__doc__.startswith("Scales, then shifts.")


def test_each_number_and_vector_has_its_type(tmp_path: Path) -> None:
    types = {"bool": pk.bool_, "char": pk.int8, "unsigned short": pk.uint16, "size_t": pk.uint64}
    types |= {"double": pk.float64, "int8": pk.int32x8, "float16": pk.float32x16, "uchar3": pk.uchar3}
    text = "".join(f"{name} f{index}({name} x) {{ return x; }}\n" for index, name in enumerate(types))
    module, _ = imported(tmp_path, text)
    for index, wanted in enumerate(types.values()):
        assert getattr(module, f"f{index}").__wrapped__.__annotations__ == {"x": wanted, "return": wanted}


def test_whatever_is_left_out_has_a_note(tmp_path: Path) -> None:
    text = """typedef struct { global int* next; int value; } Link;
    union Either { int a; float b; };
    kernel void picture(read_only image2d_t image) {}
    void by_pointer(int* x) {}
    void by_table(constant int* x) {}
    void by_struct(Link x) {}
    Link gives_struct() { Link x; return x; }
    __attribute__((overloadable)) int twice(int x) { return 2 * x; }
    int only_declared(int x);
    """
    module, notes = imported(tmp_path, text)
    assert sorted(module.__all__) == ["Either", "Link"]
    assert module.Link == np.dtype({"names": ["value"], "formats": ["i4"], "offsets": [8], "itemsize": 16})
    reasons = "padding", "overlap", "image2d_t", "private", "constant", "struct", "returns Link", "overloaded"
    for line, reason in enumerate(reasons, 1):
        [note] = [note for note in notes.splitlines() if f"k.cl:{line}: " in note]
        assert reason in note


def test_awkward_names_and_comments_stay_text(tmp_path: Path) -> None:
    text = '''typedef struct { int class; } device;
    struct np { int größe; };
    enum { None, None_, pk, str, getattr, __all__, a$b };
    /* It says """ and \\N{x} {0}. " */
    kernel void np(global device* in, int in_, int global_work_size, int _program, int größe) {
      in->class = in_ + global_work_size + _program + größe;
    }
    '''
    module, notes = imported(tmp_path, text)
    names = list(inspect.signature(module.np).parameters)
    assert names[:5] == ["in__", "in_", "global_work_size_", "_program_", "gru00f6u00dfe"]
    assert module.np.__doc__.startswith('It says """ and \\N{x} {0}. "')
    assert (module.None__, module.None_, module.pk, module.c__all__, module.a_b) == (0, 1, 2, 5, 6)
    assert module.np_.names == ("größe",) and "None is called None__ in Python" in notes
    records = np.zeros(1, module.device_)
    module.np(records, 1, 2, 3, 4, global_work_size=1)
    assert records["class"] == 10


@pytest.mark.parametrize(
    "name", ['-a "b" \\ $(c) {d}\n.cl', os.fsdecode(b"\xff\xc3\xa9.cl"), "@no extension"]
)
def test_odd_paths_stay_text(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str) -> None:
    monkeypatch.chdir(tmp_path)
    Path(name).write_text("kernel void seven(global int* a) { *a = sizeof(TEXT); }")
    assert pyker_import("-o", "m.py", '-DTEXT="a \\"b\\"\'"', "--", name)[0] == 0
    a = np.zeros(1, np.int32)
    load(tmp_path / "m.py").seven(a, global_work_size=1)
    assert a == 7


def test_only_its_own_files_are_replaced(tmp_path: Path) -> None:
    imported(tmp_path, "enum { FIRST };")
    assert imported(tmp_path, "enum { SECOND };")[0].__all__ == ["SECOND"]
    module = tmp_path / "k_cl.py"
    edited = module.read_text().split("\n", 1)[1]
    module.write_text(edited)
    (tmp_path / "link.py").symlink_to("nowhere.py")
    (tmp_path / "folder.py").mkdir()
    for target in module, tmp_path / "link.py", tmp_path / "folder.py", tmp_path / "lost/../k_cl.py":
        status, _, error = pyker_import(tmp_path / "k.cl", "-o", target)
        assert status == 1 and "will not replace" in error
    assert module.read_text() == edited and len(list(tmp_path.glob("[!_]*"))) == 4


@pytest.mark.parametrize(
    ("text", "arguments", "status", "error"),
    [
        ("kernel void f() {\n  lost = 1;\n}", ["k.cl"], 1, "k.cl:2:3: error: use of undeclared identifier"),
        ('#include "lost.h"', ["k.cl"], 1, "'lost.h' file not found"),
        ("#ifdef A\nkernel void f() {}\n#endif", ["k.cl"], 1, "define its macros with -D"),
        ("", ["lost.cl"], 1, "cannot read lost.cl"),
        ("", ["."], 1, "is not a file"),
        ("", ["k.cl", "-I", "lost"], 1, "no such folder"),
        ("enum { A };", ["k.cl", "-o", "k.cl/m.py"], 1, "cannot write k.cl/m.py"),
        ("", ["k.cl", "-o", "k.cl"], 2, "ends in .py"),
        ("", ["k.cl", "-D", "1=2"], 2, "NAME=VALUE"),
        ("", [], 2, "see pyker import --help"),
    ],
)
def test_bad_input_writes_nothing(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, text: str, arguments: list[str], status: int, error: str
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("k.cl").write_text(text)
    reply = pyker_import(*arguments)
    assert reply[:2] == (status, "") and error in reply[2]
    assert os.listdir() == ["k.cl"] and Path("k.cl").read_text() == text


def test_an_edited_module_is_replaced_only_by_force(tmp_path: Path) -> None:
    source, module = tmp_path / "k.cl", tmp_path / "k_cl.py"
    source.write_text("kernel void k() {}")
    assert [pyker_import(source)[0] for _ in range(2)] == [0, 0]
    fresh = module.read_text()
    module.write_text(fresh + "MINE = 1\n")
    status, _, errors = pyker_import(source)
    assert status == 1 and "--force" in errors and "MINE" in module.read_text()
    assert pyker_import(source, "--force")[0] == 0 and module.read_text() == fresh

    without_checksum = fresh.partition("# Checksum")[0] + "MINE = 2\n"
    module.write_text(without_checksum)
    assert "k_cl.py.old" in pyker_import(source)[2]
    assert (module.read_text(), (tmp_path / "k_cl.py.old").read_text()) == (fresh, without_checksum)

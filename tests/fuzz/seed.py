"""Writes the fuzzers' dictionaries and first inputs into a folder, from the samples and the tests."""

import ast
import json
import keyword
import os
import re
import sys
import tempfile
from pathlib import Path

from pyker import _native

ROOT = Path(__file__).parents[2]
IMPORTS = "import cmath, math, numpy as np, pyker as pk\nfrom pyker import *\nfrom dataclasses import *\n"
LONGEST = 2000
MOST_MANIFESTS = 60


def is_kernel(node):
    decorators = " ".join(map(ast.unparse, getattr(node, "decorator_list", [])))
    return bool(re.search(r"\b(kernel|task|offload)\b", decorators))


def is_test(node):
    return getattr(node, "name", "").startswith("test_") or "pytest" in ast.unparse(node)


def names_bound(node):
    if isinstance(node, ast.Assign):
        return [part.id for target in node.targets for part in ast.walk(target) if isinstance(part, ast.Name)]
    return [node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) and not is_test(node) else []


def programs(path):
    """Each function of a file, as a kernel with what it uses. Many tests give their kernels no decorator."""
    tree = ast.parse(path.read_bytes())
    known = {name: node for node in ast.walk(tree) for name in names_bound(node) if node.col_offset == 0}
    for node in ast.walk(tree):
        if not isinstance(node, ast.FunctionDef) or is_test(node):
            continue
        needed = [node]
        for each in needed:
            used = [known.get(part.id) for part in ast.walk(each) if isinstance(part, ast.Name)]
            needed += [other for other in dict.fromkeys(used) if other and other not in needed]
        text = "".join(ast.unparse(each) + "\n" for each in sorted(needed[1:], key=lambda each: each.lineno))
        own = ast.unparse(node)
        decorator = "@offload\n" if re.search(r"\bp(nd)?range\(", own) else "@task\n"
        yield f"{IMPORTS}{text}{'' if is_kernel(node) else decorator}{own}\n"


def manifest_of(program):
    """With only the last entry point, so that changes meet each kind of field more often."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.py").write_text(program, encoding="utf-8")
        if _native.run_command([b"compile", os.fsencode(Path(folder, "k.py")), b"--dtype", b"float32"])[0]:
            return None
        manifest = json.loads(Path(folder, "k_cl/manifest.json").read_bytes())
    for kernel in manifest["kernels"] + manifest.get("loops", []):
        del kernel["specialisations"][1:]
        entries = kernel["specialisations"][0]["entry_points"]
        entries[:] = [{**entries[0], "parameters": [], "error_sites": []}, entries[-1]]
    return json.dumps(manifest, separators=(",", ":"))


def write(folder, name, inputs, words):
    corpus = folder / f"{name}-corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(inputs):
        (corpus / f"seed{number}").write_text(text, encoding="utf-8")
    (folder / f"{name}.dict").write_text("".join(json.dumps(word) + "\n" for word in sorted(set(words))))
    print(f"{name}: {len(inputs)} seeds")


def main(folder):
    places = ["samples/**/*.py", "tests/codegen/expected/*.py"]
    places += [f"tests/{name}/**/test_*.py" for name in ("frontend", "jit", "offload")]
    files = [path for place in places for path in sorted(ROOT.glob(place))]
    texts = [text for path in files for text in programs(path) if len(text) <= LONGEST]
    words = re.findall(r"\b(?:np|pk|clrt|c?math)\.[\w.]+|\.[a-zT]+\b", "".join(texts), re.ASCII)
    symbols = [
        "f'{x:.2f}'",
        "[::-1]",
        "[None]",
        ":=",
        "lambda x: ",
        "\\N{",
        "# coding: latin-1",
        "match ",
        "case ",
    ]
    write(folder, "frontend", texts, [*words, *keyword.kwlist, *symbols])

    chosen = [*texts[:: len(texts) // MOST_MANIFESTS], *(text for text in texts if "print(" in text)]
    manifests = [text for text in map(manifest_of, chosen) if text]
    manifests.append((ROOT / "tests/cli/stored_v1/manifest.json").read_text())
    sources = "".join(path.read_text() for path in ROOT.glob("abi/*.*"))
    write(folder, "manifest", manifests, [*re.findall(r'"\w+"', sources, re.ASCII), "{0:float32:.2f}", "{1}"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))

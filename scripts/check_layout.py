"""Checks the tree against docs/internals/architecture.md: what each folder includes, and how full it is."""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# A folder may include from those in its row, and from what they may.
USES = {
    "support": [],
    "abi": ["support"],
    "ir": ["abi"],
    "frontend": ["ir"],
    "codegen": ["ir"],
    "compiler": ["frontend", "codegen"],
    "runtime": ["abi"],
    "jit": ["compiler", "runtime"],
    "array": ["jit"],
    "aot": ["compiler", "runtime"],
    "capi": ["runtime"],
    "cli": ["aot"],
    "python": ["array", "cli"],
}
MOST_MODULES = 25
OPENCL_NAME = re.compile(r"\b(?:cl_[a-z]\w+|CL_[A-Z]\w+)|<CL/|runtime/opencl/api\.h")
COMMENT_OR_TEXT = re.compile(r'^#include.*|//.*|R"\((?s:.*?)\)"|"(?:\\.|[^"\\])*"', re.MULTILINE)


def reach(folder: str) -> set[str]:
    return {folder}.union(*map(reach, USES[folder]))


def faults_in(path: Path) -> Iterator[str]:
    text = path.read_text(encoding="utf-8")
    for used in re.findall(r'^#include "(\w+)/', text, re.MULTILINE):
        if used not in reach(path.parts[0]):
            yield f"{path}: {path.parts[0]}/ may not include from {used}/"
    code = COMMENT_OR_TEXT.sub(lambda found: found[0] if found[0].startswith("#") else "", text)
    # The C API's header hands OpenCL's objects to its users.
    may_name_opencl = path.is_relative_to("runtime/opencl") or path.is_relative_to("capi/include")
    if not may_name_opencl and (found := OPENCL_NAME.search(code)):
        yield f"{path}: only runtime/opencl/ may name {found[0]}"


def faults() -> Iterator[str]:
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", *USES], text=True)
    modules = defaultdict(set)
    for path in filter(Path.is_file, map(Path, listing.splitlines())):
        if path.suffix in (".h", ".cpp"):
            yield from faults_in(path)
        if path.suffix in (".h", ".cpp", ".py", ".cl"):
            modules[path.parent].add(path.stem)
    for folder, names in modules.items():
        if len(names) > MOST_MODULES:
            yield f"{folder}: {len(names)} modules are more than {MOST_MODULES}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)

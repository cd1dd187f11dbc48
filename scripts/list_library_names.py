"""Writes aot/source/library_names.h: the names that `import *` takes from the libraries of kernels."""

import builtins
import cmath
import math
import textwrap
from pathlib import Path
from types import ModuleType

import numpy as np
import pyker as pk

HEADER = Path(__file__).parents[1] / "aot/source/library_names.h"
MODULES = {
    "builtins": builtins,
    "cmath": cmath,
    "math": math,
    "numpy": np,
    "pyker": pk,
    "pyker.atomic": pk.atomic,
    "pyker.clrt": pk.clrt,
}


def exports(module: ModuleType) -> list[str]:
    return sorted(getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")]))


def main() -> None:
    lines = [
        f"// Written by scripts/{Path(__file__).name}.",
        "#pragma once\n\n#include <string_view>\n#include <utility>\n\nnamespace pyker::aot {\n",
        "// clang-format off",
        "inline constexpr std::pair<std::string_view, std::string_view> kLibraryNames[] = {",
    ]
    for name, module in MODULES.items():
        lines.append(f'    {{"{name}", " "')
        lines += [f'     "{words} "' for words in textwrap.wrap(" ".join(exports(module)), 100)]
        lines[-1] += "},"
    HEADER.write_text("\n".join([*lines, "};", "// clang-format on", "", "}  // namespace pyker::aot", ""]))


if __name__ == "__main__":
    main()

"""Every Python example in the manual runs, and every link, path and identifier leads somewhere."""

import os
import re
from pathlib import Path

import pytest
from helpers import ADD_SCRIPT, output_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "NOTICES.md", *sorted((ROOT / "docs").rglob("*.md"))]

# A page's examples are one program, except that each of these sections starts another.
FRESH_START = re.compile(
    r"^## (From \w+|Linear algebra|Random numbers|Sparse matrices|PyOpenCL|Importing|Where source)",
    re.MULTILINE,
)
# What a program takes for granted. `add` and the usual imports are there already.
BEFORE = {
    "guide/devices.md": "numpy_array = np.ones(10**6)\n",
    "guide/kernels.md": "",
    "guide/loops.md": "n = 3\n",
    "guide/performance.md": "def simulate(): add(np.ones(3), np.ones(3), np.ones(3))\n",
    "guide/troubleshooting.md": "import sys; sys.breakpointhook = print\n",
    "guide/vectorize.md": "import math\n",
    "interop/opencl-c.md Importing": """
import subprocess, sys
open("legacy.cl", "w").write(open(sys.argv[1]).read().split("```c")[1].split("```")[0])
subprocess.run([sys.executable, "-m", "pyker", "import", "legacy.cl", "-D", "GRAVITY=9.8f"], check=True)
""",
    "reference/language.md": "u = pk.float2(2, 3)\n",
    "reference/language.md Where source": "a = np.ones(3)\n",
}
# Sizes that suit a reader's GPU, and not a test.
SMALLER = {"(4096, 4096)": "(64, 64)", "(20_000, 20_000), chunks=5000": "(200, 200), chunks=100"}


def examples_in(text):
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [block for block in blocks if "import cupy" not in block or os.environ["PYKER_DEVICE"] == "gpu"]


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def programs():
    for page in PAGES:
        parts = ["", *FRESH_START.split(page.read_text())]
        for heading, text in zip(parts[::2], parts[1::2], strict=True):
            if examples := examples_in(text):
                name = f"{name_of(page)} {heading}".strip()
                before = ADD_SCRIPT + BEFORE[name] if name in BEFORE else ""
                yield pytest.param(page, before + "\n".join(examples), id=name)


@pytest.mark.slow
@pytest.mark.parametrize(("page", "code"), list(programs()))
def test_the_examples_run(tmp_path, page, code):
    for large, small in SMALLER.items():
        code = code.replace(large, small)
    code += '\nif __name__ == "__main__":\n    import pyker; pyker.synchronize(); print("the end")\n'
    assert output_of(tmp_path, page, code=code).endswith("the end")


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "x", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{name_of(page)}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [
        name_of(page) for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()}" not in readme
    ] == []


def test_the_internals_name_only_what_exists():
    ours = [
        each for each in (ROOT / ".ci", *ROOT.glob("[a-z]*")) if each.name not in ("build", "dist", "docs")
    ]
    paths = [path for each in ours for path in (each, *each.rglob("*")) if "__pycache__" not in path.parts]
    text = "".join(path.read_text("utf-8", "ignore") for path in paths if path.is_file())
    words = set(re.findall(r"\w+", text))

    def exists(name):
        if "/" in name or re.search(r"\w\.(cpp|h|py|toml)$", name):
            return name.startswith("build/") or any(path.match(name) for path in paths)
        return set(re.findall(r"[A-Za-z_]\w*", name)) <= words

    missing = []
    for page in sorted((ROOT / "docs" / "internals").glob("*.md")):
        spans = re.findall(r"`([^`\n]+)`", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL))
        missing += [f"{page.name}: {name}" for span in spans for name in span.split() if not exists(name)]
    assert missing == []

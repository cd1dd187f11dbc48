"""Sphinx's settings, for scripts/docs. The pages are plain Markdown, so hooks add its directives."""

import inspect
import pkgutil
import re

import pyker
from sphinx.application import Sphinx
from sphinx.util import logging

project = html_title = "pyker"
release = pyker.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]

# The source folder is the repository's root, so that each link is the same on the site and in a checkout.
root_doc = "README"
include_patterns = ["*.md", "docs/**"]
exclude_patterns = [".*", "build", "dist", "out"]
myst_heading_anchors = 4
highlight_language = "none"
smartquotes = False

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_show_sphinx = False

default_role = "code"
add_module_names = False
toc_object_entries_show_parents = "hide"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "exclude-members": "setup, teardown",  # Only Dask calls these.
    "inherited-members": "object, tuple, BaseException, WorkerPlugin",  # All but those of these bases.
}

# Users meet these classes only as results, so they have no public import path.
RESULT_CLASSES = {
    "Device": "pyker._native",
    "Guvectorized": "pyker._vectorize.generalised",
    "Jitted": "pyker._jit.decorator",
    "Kernel": "pyker._kernel.decorators",
    "Offloaded": "pyker._offload.decorator",
    "Profile": "pyker._base.profiling",
    "Stats": "pyker._base.devices",
    "Task": "pyker._kernel.decorators",
    "Vectorized": "pyker._vectorize.decorator",
}


def navigation(readme: str) -> str:
    """A table of contents for each of the README's tables of pages."""
    trees = ""
    for caption, table in re.findall(r"^### (.*)\n\n((?:\|.*\n)+)", readme, re.MULTILINE):
        entries = re.findall(r"^\| \[(.*?)\]\((.*?)\)", table, re.MULTILINE)
        lines = "".join(f"{title} <{path}>\n" for title, path in entries)
        trees += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{lines}```\n"
    return trees


def autodoc_directive(name: str) -> str:
    if name in RESULT_CLASSES:
        return f".. autoclass:: {RESULT_CLASSES[name]}.{name}()"
    value = pkgutil.resolve_name(name)
    if inspect.ismodule(value):
        return f".. automodule:: {name}"
    return f".. auto{'class' if inspect.isclass(value) else 'function'}:: {name}"


def add_directives(app: Sphinx, page: str, source: list[str]) -> None:
    if page == root_doc:
        source[0] += navigation(source[0])
    elif page == "docs/reference/api":
        source[0] = re.sub(
            r"^- `([\w.]+)`$",
            lambda item: f"```{{eval-rst}}\n{autodoc_directive(item[1])}\n```",
            source[0],
            flags=re.MULTILINE,
        )


def require_docstring(
    app: Sphinx, kind: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    # nanobind gives a signature in place of a missing docstring.
    if not any(line and not line.startswith("(self)") for line in lines):
        logging.getLogger(__name__).warning("%s has no docstring", name)


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_directives)
    app.connect("autodoc-process-docstring", require_docstring)

"""Runs Python on Oclgrind, a simulated device that reports stray accesses, races and uninitialised values."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

CHECKS = ("--data-races", "--uninitialized", "--check-api")
TUNINGS = ("plain", "cpu", "gpu")
# Its optimiser makes instructions that its own check for uninitialised values does not know.
OPTIONS = ("--max-errors", "3", "--build-options", "-cl-opt-disable")


def run_under_oclgrind(folder, *arguments, code=None, checks=CHECKS, **variables):
    """What a new interpreter in `folder` prints. It runs `code` if given; `variables` join its environment.

    It must succeed with nothing on stderr, which is where Oclgrind reports.
    """
    assert shutil.which("oclgrind"), "Oclgrind is not installed: scripts/test installs it"
    if code is not None:
        (folder / "script.py").write_text(textwrap.dedent(code), encoding="utf-8")
        arguments = ("script.py", *arguments)
    # A named device is strict, so no kernel can run elsewhere, unwatched.
    environment = {**os.environ, "PYKER_LANES": "never", **variables, "PYKER_DEVICE": "oclgrind"}
    done = subprocess.run(
        ["oclgrind", *checks, *OPTIONS, sys.executable, *arguments],
        cwd=folder,
        env={name: str(value) for name, value in environment.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=600,
    )
    report = re.sub(r"(?m)^\d+ warnings? generated\.$", "", done.stderr).strip()
    assert done.returncode == 0 and not report, (
        f"under Oclgrind, exit status {done.returncode}:\n{report or done.stdout[-4000:]}"
    )
    return done.stdout.strip()


def run_with_lanes(folder, *arguments, **variables):
    """The same with vector lanes wherever they fit, whose values Oclgrind wrongly takes for unset."""
    variables = {**variables, "PYKER_TUNE": "cpu", "PYKER_LANES": "always"}
    return run_under_oclgrind(folder, *arguments, checks=("--data-races", "--check-api"), **variables)

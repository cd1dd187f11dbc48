"""`pyker doctor`. Whatever touches a driver runs in a process of its own, since drivers can crash or hang."""

from __future__ import annotations

import ctypes
import os
import platform
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import _native, clrt
from ._kernel.decorators import kernel

_PATIENCE_SECONDS = 120
_ADVICE = {
    "linux": """\
loader  Debian, Ubuntu: apt install ocl-icd-libopencl1. Fedora: dnf install ocl-icd.
        Without root: conda install -c conda-forge ocl-icd-system
NVIDIA  It comes with the driver. Debian has it apart: apt install nvidia-opencl-icd
AMD     ROCm's rocm-opencl-runtime, or Mesa's mesa-opencl-icd with RUSTICL_ENABLE=radeonsi
Intel   apt install intel-opencl-icd
CPU     apt install pocl-opencl-icd. Without root: conda install -c conda-forge pocl""",
    "win32": """\
GPU     Install the graphics driver from NVIDIA, AMD or Intel. It brings the loader, OpenCL.dll.
CPU     Install Intel's CPU Runtime for OpenCL Applications.""",
    "darwin": """\
GPU     macOS has OpenCL 1.2 built in. Apple's GPUs have no float64.
CPU     conda install -c conda-forge pocl khronos-opencl-icd-loader""",
}
_SYSTEMS = {"linux": "Linux", "win32": "Windows", "darwin": "macOS"}


def _problem_with(library: str) -> str:
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return str(error)
    return ""


def _print_registrations() -> None:
    """On Linux, the loader learns of each driver from a file that names its library."""
    place = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    libraries = [os.environ.get("OCL_ICD_FILENAMES", "")]
    for file in sorted(place.glob("*.icd")) if place.is_dir() else [place] * place.match("*.icd"):
        try:
            libraries.append(file.read_text(errors="replace").strip())
        except OSError as error:
            print(f"{file} cannot be read: {error.strerror}")
            continue
        problem = _problem_with(libraries[-1])
        print(f"{file} names {libraries[-1]}" + (f", which does not load: {problem}" if problem else ""))
    nvidia = "libnvidia-opencl.so.1"
    if not any("nvidia" in each for each in libraries) and not _problem_with(nvidia):
        print(f"NVIDIA's driver is installed, but not registered: echo {nvidia} > {place}/nvidia.icd")


def _print_drivers() -> None:
    print(*_native.describe_drivers(), sep="\n")
    if sys.platform == "linux":
        _print_registrations()


def _print_command(*words: str) -> None:
    _, out, err = _native.run_command([word.encode() for word in words])
    print(out or err, end="")


def _print_labels() -> None:
    print(*(device._label for device in _native.devices()))


def _print_choice(names: str) -> None:
    print("It selects", ", ".join(device._label for device in _native.find_devices(names)) + ".")


def _square(a: np.ndarray) -> None:
    i = clrt.get_global_id(0)
    a[i] = a[i] * a[i] + 1


def _try_device(label: str) -> None:
    a = np.arange(1000, dtype=np.float32)
    expected = a * a + 1
    kernel(_square)(a, global_work_size=len(a), device=label)
    if not np.array_equal(a, expected):
        sys.exit("it gave a wrong answer")
    print("works")


def _in_subprocess(step: Callable[..., None], *arguments: str) -> tuple[bool, str]:
    """Whether the step succeeded in a new process, and what it printed or why it failed."""
    code = f"import sys, {__name__} as doctor; doctor.{step.__name__}(*sys.argv[1:])"
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8:replace"}
    environment.pop("PYKER_DEVICE", None)
    try:
        done = subprocess.run(
            [sys.executable, "-c", code, *arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False, f"FAILED: the driver gave no answer in {_PATIENCE_SECONDS} s"
    if done.returncode == 0:
        return True, done.stdout.rstrip()
    lines = done.stderr.strip().splitlines()
    # Of a traceback, only the exception.
    start = max((n + 1 for n, line in enumerate(lines) if line.startswith("  File ")), default=0)
    reason = "\n".join(line for line in lines[start:] if not line.startswith("    "))
    return False, f"FAILED: {reason if done.returncode == 1 else f'the driver crashed. {reason}'}"


def _cache_report() -> str:
    _, out, err = _native.run_command([b"cache"])
    folder = _native.cache_folder()
    if not folder:
        return err.strip()
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return f"{out}It cannot be written ({error.strerror}), so each run builds again. Set PYKER_CACHE_DIR."
    return out.rstrip()


def examine(write: Callable[[str], None]) -> int:
    """Gives the exit status: 0 if the devices can be listed, all work, and PYKER_DEVICE finds one."""

    def section(title: str, text: str) -> None:
        write(f"\n{title}\n{textwrap.indent(text, '  ')}\n")

    write(f"pyker {_native.version}, Python {platform.python_version()}, NumPy {np.__version__}, ")
    write(f"{platform.platform()}\n")
    names = sorted(name for name in os.environ if name.startswith(("PYKER_", "OCL_ICD_", "POCL_")))
    if names:
        section("Settings", "\n".join(f"{name}={os.environ[name]}" for name in names))
    section(
        "OpenCL's loader and drivers, which the native device does not need",
        _in_subprocess(_print_drivers)[1],
    )
    section("Devices", _in_subprocess(_print_command, "devices")[1])
    is_listed, labels = _in_subprocess(_print_labels)
    tried = labels.split() if is_listed else ["native", "host"]
    trials = {label: _in_subprocess(_try_device, label) for label in tried}
    section("A kernel on each", "\n".join(f"{label:<7} {text}" for label, (_, text) in trials.items()))
    named = os.environ.get("PYKER_DEVICE")
    is_found, choice = _in_subprocess(_print_choice, named) if named else (True, "")
    if named:
        section("PYKER_DEVICE", choice)
    section("Cache", _cache_report())

    is_well = is_found and is_listed and all(works for works, _ in trials.values())
    if not is_well or not any(label.startswith("gpu") for label in trials):
        for system in [sys.platform] if sys.platform in _ADVICE else _ADVICE:
            section(f"To add or mend an OpenCL device on {_SYSTEMS[system]}", _ADVICE[system])
    return 0 if is_well else 1

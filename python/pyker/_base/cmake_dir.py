"""Where the C API is installed."""

import os


def get_cmake_dir() -> str:
    """The folder of the C API's CMake package: give it to CMake as `pyker_DIR`."""
    return os.path.join(
        os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_capi", "lib", "cmake", "pyker"
    )

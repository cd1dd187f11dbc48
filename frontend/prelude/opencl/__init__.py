"""The functions of OpenCL C that `pyker.clrt` offers in the kernel language."""

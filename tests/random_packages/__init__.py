"""Random kernels and functions through their packages: `python -m random_packages`."""

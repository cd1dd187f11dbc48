"""Other libraries' kernels, arrays and queues."""

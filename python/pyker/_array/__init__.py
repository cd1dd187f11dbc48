"""`pk.ndarray`: its storage, and its moves between devices. `pyker.numpy` has the operations on it."""

"""Array algorithms that do not fuse, written in pyker's own language.

The arguments of a call are valid already, and on one device. They may have any strides, and may be empty.
A result is a new C-ordered array on that device, and is the same from run to run. Only `flat_nonzero` waits.

A driver takes long to build a kernel. So small inputs get one simple kernel, and the passes of an algorithm
share a kernel where a flag can tell them apart. Launches have one dimension, as the others may be short on
a GPU.
"""

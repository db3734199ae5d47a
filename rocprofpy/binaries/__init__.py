"""Code objects, their kernels, and the names of those."""

"""ctypes bindings for HSA, AMD's extensions, aqlprofile and the probe, under the headers' own names.

Standard library only, with relative imports: the build runs this as a top-level package.
"""

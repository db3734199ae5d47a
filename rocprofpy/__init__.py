"""A profiler for AMD GPUs. Modules and names that start with an underscore are private."""

"""The files that `-i` takes: what to collect, and from which dispatches."""

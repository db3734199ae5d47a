"""Reports, comparisons and checks, drawn for people and for scripts."""

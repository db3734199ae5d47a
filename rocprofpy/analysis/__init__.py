"""Statistics, occupancy, findings, comparisons and budgets, all computed from a Profile."""

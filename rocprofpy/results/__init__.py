"""The Profile: its tables, and what selects, renames and extends them, whatever they were read from."""

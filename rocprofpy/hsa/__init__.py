"""Everything that talks to the HSA runtime."""

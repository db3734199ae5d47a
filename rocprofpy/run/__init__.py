"""What to collect, and running the application to collect it."""

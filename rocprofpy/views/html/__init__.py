"""One page that holds everything it needs."""

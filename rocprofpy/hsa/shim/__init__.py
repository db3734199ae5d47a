"""The controller and its packet builders. `probe/` holds the native end."""

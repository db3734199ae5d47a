"""The capture format, and the tables read from it."""

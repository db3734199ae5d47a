"""Users' text, YAML and XML, read with line numbers."""

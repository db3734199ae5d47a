"""Counter and metric definitions, expressions and pass planning. Pure: no process, no device."""

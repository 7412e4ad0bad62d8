"""Tasks, sources, readers, probes and overlap."""

"""These modules find the files that were given, and name their tables."""

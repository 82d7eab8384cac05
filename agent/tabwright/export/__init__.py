"""These modules write answers as files. Each imports its own heavy libraries."""

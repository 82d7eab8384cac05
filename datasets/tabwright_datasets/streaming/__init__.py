"""These modules handle a table that is too large for memory. It stays on disk, as Parquet."""

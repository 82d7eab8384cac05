"""These modules give each column its type."""

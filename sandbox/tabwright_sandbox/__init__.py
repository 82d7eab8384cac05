"""This package holds the scan and the sandboxes. Knows no model, and no file format but Arrow."""

"""This package holds the scan and the sandboxes. It knows no model, and reads only Arrow."""

"""These modules sum up what is in a table."""

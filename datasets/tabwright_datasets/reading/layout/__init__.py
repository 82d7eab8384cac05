"""These modules find the header and the data rows among the cells of a file."""

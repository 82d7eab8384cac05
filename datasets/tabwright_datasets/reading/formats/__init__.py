"""Each module reads one family of file formats."""

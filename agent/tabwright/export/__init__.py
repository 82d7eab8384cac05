"""Answers as files. Each module imports its own heavy libraries, so none is imported here."""

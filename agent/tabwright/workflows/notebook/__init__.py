"""This package turns answers into a document whose cells have been rerun."""

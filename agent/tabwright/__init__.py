"""Answers about data files that you can defend."""

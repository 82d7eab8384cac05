"""Approved answers are vetted code, kept beside the data and run on it as it is today."""

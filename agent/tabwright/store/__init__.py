"""This package holds the log of every question, model call and execution."""

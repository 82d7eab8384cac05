"""This package answers "why did it change?" with code that is written without a model."""

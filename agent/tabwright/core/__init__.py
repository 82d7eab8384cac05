"""This package holds the one loop, the one way into a kernel, and all that a model reads."""

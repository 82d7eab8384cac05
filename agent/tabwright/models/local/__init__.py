"""This package runs an open model in this process, on llama.cpp."""

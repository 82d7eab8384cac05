"""This package runs inside the sandbox, where nothing of the host's side is installed."""

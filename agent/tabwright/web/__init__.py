"""This package holds the web page and its HTTP API. It needs the `web` extra."""

"""This package holds the web page and its HTTP API. Needs the `web` extra."""

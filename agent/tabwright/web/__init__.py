"""The web page and its HTTP API. Needs the `web` extra."""

"""The dictionary is a TOML file beside the data, with what its users know about it."""

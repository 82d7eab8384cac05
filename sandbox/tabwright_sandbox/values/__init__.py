"""The guest encodes a value, and the host checks and decodes it."""

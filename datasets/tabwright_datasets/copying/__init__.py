"""This package copies what lies in a database or on the web into the cache, to be read there."""

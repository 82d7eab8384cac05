"""The reader, the sandbox and the agent share these definitions."""

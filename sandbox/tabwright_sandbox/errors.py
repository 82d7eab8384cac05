"""These are the sandbox's own failures, as opposed to those of the code that runs in it."""


class SandboxError(Exception):
    """No sandbox can be had, or it went away. The message names the cause and the way out."""

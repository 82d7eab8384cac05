class DataError(Exception):
    """This is input that cannot be read. The message is one line: the cause, then the way out."""

    def __init__(self, message: str) -> None:
        line = " ".join(message.splitlines())
        super().__init__("".join(c if c.isprintable() else repr(c)[1:-1] for c in line))

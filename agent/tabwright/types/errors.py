"""Errors that end a command. Each message names the cause and the way out."""


class TabwrightError(Exception):
    """The base of every error that tabwright raises on purpose."""

    exit_status = 1
    run_id: str | None = None
    """The logged run that this error ended, if one had begun."""


class InputError(TabwrightError):
    """A wrong call, or a file that cannot be read."""

    exit_status = 2


class UnavailableError(TabwrightError):
    """The model, the sandbox or the log cannot be used."""

    exit_status = 3


class ModelSetupError(UnavailableError):
    """A wrong key, a wrong model name or a missing extra: waiting will not help."""


class PromptTooLongError(UnavailableError):
    """The prompt does not fit the model's context."""


class CancelledError(TabwrightError):
    """The question was cancelled from another thread."""

    exit_status = 130


class BudgetSpentError(TabwrightError):
    """A circuit breaker tripped. Workflows catch it and report what was finished."""

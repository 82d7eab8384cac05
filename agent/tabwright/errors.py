"""This module defines errors that end a command. Each message names the cause and the way out."""


class TabwrightError(Exception):
    """This is the base of every error that tabwright raises on purpose."""

    exit_status = 1
    run_id: str | None = None
    """This is the logged run that this error ended, if one had begun."""


class InputError(TabwrightError):
    """A call is wrong, or a file cannot be read."""

    exit_status = 2


class DamagedRecordError(InputError):
    """One run in the log cannot be read, although the others can."""


class UnavailableError(TabwrightError):
    """The model, the sandbox or the log cannot be used."""

    exit_status = 3


class ModelSetupError(UnavailableError):
    """A key or a model's name is wrong, or an extra is missing, so waiting will not help."""


class PromptTooLongError(UnavailableError):
    """The prompt does not fit the model's context."""


class CancelledError(TabwrightError):
    """The question was cancelled from another thread."""

    exit_status = 130


class BudgetSpentError(TabwrightError):
    """A circuit breaker tripped. Workflows catch it and report what was finished."""


class RefusedError(BudgetSpentError):
    """The model or a filter declined this input. As with a spent budget, only this work ends."""

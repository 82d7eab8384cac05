"""This module defines the person at the keyboard, where there is one."""

from tabwright.records.plan import Plan


class User:
    """Nobody is there: no reply, no hint, every plan approved. Front ends override this."""

    def reply(self, question: str) -> str | None:
        """Answer the model's question. None ends the question as `needs_input`."""
        return None

    def hint(self, failure: str) -> str | None:
        """Help when the repairs have run out. None ends the question as `failed`."""
        return None

    def approve(self, plan: Plan) -> Plan | str | None:
        """Give the plan to run, a sentence of feedback, or None to run nothing."""
        return plan

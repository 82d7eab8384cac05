"""This module defines a prompt in the form that chat APIs take."""

from tabwright.records.calls import Prompt


def sendable(text: str) -> str:
    """APIs reject an empty turn, and UTF-8 cannot hold the surrogates of a misnamed file."""
    return text.encode(errors="replace").decode() if text.strip() else "(empty)"


def chat_messages(prompt: Prompt) -> list[dict[str, str]]:
    turns = [("system", prompt.system)] if prompt.system.strip() else []
    turns += [(message.role, message.text) for message in prompt.messages]
    return [{"role": role, "content": sendable(text)} for role, text in turns]

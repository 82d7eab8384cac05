"""This module defines a prompt in the form that chat APIs take."""

import re

from tabwright.records.calls import Prompt

_TOKEN = re.compile(r" ?[A-Za-z]{1,4}|\s{1,4}|.")
_NOT_FOR_CHAT = re.compile(r"embed|rerank|minilm|\bbge\b|whisper|\btts\b", re.IGNORECASE)


def sendable(text: str) -> str:
    """APIs reject an empty turn, and UTF-8 cannot hold the surrogates of a misnamed file."""
    return text.encode(errors="replace").decode() if text.strip() else "(empty)"


def chat_messages(prompt: Prompt) -> list[dict[str, str]]:
    turns = [("system", prompt.system)] if prompt.system.strip() else []
    turns += [(message.role, message.text) for message in prompt.messages]
    return [{"role": role, "content": sendable(text)} for role, text in turns]


def most_tokens(text: str) -> int:
    """Count more than a tokenizer would: each digit, sign and Chinese character is one."""
    return len(_TOKEN.findall(text))


def is_for_chat(model_id: str) -> bool:
    return model_id.isprintable() and not _NOT_FOR_CHAT.search(model_id)

"""From a `--model` value and the environment to a model."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path

from tabwright.types.errors import InputError
from tabwright.types.model import Model

DEFAULT_ANTHROPIC = "anthropic:claude-sonnet-5-6"
DEFAULT_OPENAI = "openai:gpt-6.2-sol"
DEFAULT_LOCAL = "local:ibm-granite/granite-3.3-2b-instruct"

_PROVIDERS = ("anthropic", "openai", "ollama", "local")
_VARIABLE_PREFIXES = ("ANTHROPIC_", "OPENAI_", "OLLAMA_", "TABWRIGHT_PRICE", "TABWRIGHT_LOCAL_")

_opened: dict[object, Model] = {}
_opening = threading.Lock()


def open_model(spec: str | None, *, home: Path) -> Model:
    """The model that `spec` names, or with None the one that the keys suggest. Loads nothing.

    Equal calls share one instance, and with it connections, weights and rate-limit pauses.
    """
    variables = {
        name: value
        for name in os.environ
        if name.startswith(_VARIABLE_PREFIXES) and (value := os.environ.get(name, "").strip())
    }
    provider, model_id = _split(_default_spec(variables) if spec is None else spec)
    identity = (provider, model_id, home, frozenset(variables.items()))
    with _opening:
        if identity not in _opened:
            _opened[identity] = _create(provider, model_id, variables, home)
        return _opened[identity]


def _default_spec(variables: Mapping[str, str]) -> str:
    if "ANTHROPIC_API_KEY" in variables or "ANTHROPIC_AUTH_TOKEN" in variables:
        return DEFAULT_ANTHROPIC
    return DEFAULT_OPENAI if "OPENAI_API_KEY" in variables else DEFAULT_LOCAL


def _split(spec: str) -> tuple[str, str]:
    provider, _, model_id = (DEFAULT_LOCAL if spec == "local" else spec).partition(":")
    provider, model_id = provider.strip().lower(), model_id.strip()
    if provider not in _PROVIDERS or not model_id or not model_id.isprintable():
        shown = "An API key" if spec.startswith("sk-") else repr(spec)
        raise InputError(
            f"{shown} does not name a model. Write anthropic:ID, openai:ID, ollama:NAME or "
            f"local:REPO_OR_FOLDER, such as {DEFAULT_ANTHROPIC}."
        )
    return provider, model_id


def _create(provider: str, model_id: str, variables: Mapping[str, str], home: Path) -> Model:
    if provider == "anthropic":
        from tabwright.models.anthropic_api import AnthropicModel

        return AnthropicModel(model_id, variables)
    if provider == "local":
        from tabwright.models.local import LocalModel

        return LocalModel(model_id, variables, home / "models")

    from tabwright.models.ollama_api import OllamaModel, ollama_behind

    if provider == "ollama":
        return OllamaModel(model_id, variables)
    # Ollama's OpenAI-style endpoint cannot be asked for a larger context.
    if host := ollama_behind(variables.get("OPENAI_BASE_URL", "")):
        return OllamaModel(model_id, {**variables, "OLLAMA_HOST": host})

    from tabwright.models.openai_api import OpenAIModel

    return OpenAIModel(model_id, variables)

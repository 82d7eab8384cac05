"""This table lists the services that speak OpenAI's API, and how each departs from it."""

from collections.abc import Callable
from dataclasses import dataclass

from tabwright.records.calls import Effort


def _reasoning_effort(effort: Effort) -> dict[str, object]:
    return {"reasoning_effort": effort}


def _deepseek_effort(effort: Effort) -> dict[str, object]:
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    return {"thinking": {"type": "enabled"}, "reasoning_effort": effort}


@dataclass(frozen=True, slots=True)
class Service:
    prefix: str
    """Its variables are PREFIX_API_KEY and PREFIX_BASE_URL."""
    url: str
    domain: str
    """An address in this domain is this service, whatever name the user calls it by."""
    seller: str | None = None
    """The table of prices knows it by this name."""
    effort_fields: Callable[[Effort], dict[str, object]] = _reasoning_effort
    runs_openai_models: bool = False
    """Such a service may store prompts, and has a newer name for the limit on a reply."""
    throttles_by_quota: bool = False
    """Its limit for each minute is worded as OpenAI words a spent account."""
    thinks_only_in_streams: bool = False
    is_desktop_app: bool = False

    @property
    def key_variable(self) -> str:
        return f"{self.prefix}_API_KEY"

    @property
    def url_variable(self) -> str:
        return f"{self.prefix}_BASE_URL" if self.url else f"{self.prefix}_ENDPOINT"


SERVICES = {
    "openai": Service(
        "OPENAI", "https://api.openai.com/v1", "openai.com", "openai", runs_openai_models=True
    ),
    "azure": Service("AZURE_OPENAI", "", "azure.com", "azure", runs_openai_models=True),
    "deepseek": Service(
        "DEEPSEEK", "https://api.deepseek.com/v1", "deepseek.com", "deepseek", _deepseek_effort
    ),
    "dashscope": Service(
        "DASHSCOPE",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "aliyuncs.com",
        effort_fields=lambda effort: {"enable_thinking": effort != "none"},
        throttles_by_quota=True,
        thinks_only_in_streams=True,
    ),
    "gemini": Service(
        "GEMINI",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "googleapis.com",
        "google",
    ),
    "openrouter": Service(
        "OPENROUTER",
        "https://openrouter.ai/api/v1",
        "openrouter.ai",
        "openrouter",
        lambda effort: {"reasoning": {"effort": effort}},
    ),
    "xai": Service("XAI", "https://api.x.ai/v1", "x.ai", "x-ai"),
    "lmstudio": Service("LMSTUDIO", "http://localhost:1234/v1", "lmstudio.ai", is_desktop_app=True),
}


def service_at(host: str) -> Service | None:
    return next((s for s in SERVICES.values() if f".{host}".endswith(f".{s.domain}")), None)

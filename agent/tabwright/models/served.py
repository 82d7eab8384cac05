"""This module holds what all models behind a web API share."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from tabwright.errors import ModelSetupError
from tabwright.models.base import Model, Notify
from tabwright.models.endpoint import Endpoint
from tabwright.models.failures import refusal_error
from tabwright.models.imports import collector_paused
from tabwright.models.prices import Price, Tokens
from tabwright.models.retry import Retrier, Setback, TemporaryFailure
from tabwright.records.calls import Prompt, Reply, Usage

if TYPE_CHECKING:
    import httpx2

Client = TypeVar("Client")
T = TypeVar("T")
Stop = Literal["done", "cut_off", "refused"]

CONNECT_SECONDS = 10.0
REPLY_SECONDS = 600.0
# The SDKs insist on a key even where the server wants none.
NO_KEY = "none"


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    stop: Stop
    tokens: Tokens


class ServedModel(Model, Generic[Client]):
    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        price: Price | None,
        *,
        model_advice: str,
        connection_advice: str | None = None,
    ) -> None:
        self.name = name
        self._endpoint = endpoint
        self._price = price
        self._model_advice = model_advice
        check = "that the server is running" if endpoint.is_loopback else "the network, any proxy"
        self._retrier = Retrier(connection_advice or f"Check {check} and {endpoint.url_variable}.")
        self._client: Client | None = None
        self._loading = threading.Lock()

    @property
    def has_price(self) -> bool:
        return self._price is not None and self._price.is_known

    def load(self, notify: Notify) -> None:
        self._loaded_client()

    def complete(self, prompt: Prompt, notify: Notify) -> Reply:
        client = self._loaded_client()
        if self._price:
            self._price.look_up_meanwhile()
        completion = self._retrier.call(lambda: self._request(client, prompt), notify)
        tokens = completion.tokens
        cost = self._price.cost(tokens) if self._price else None
        return Reply(completion.text, completion.stop, Usage(1, tokens.input, tokens.output, cost))

    @abstractmethod
    def _connect(self) -> Client:
        """Import the SDK and make its client, with the SDK's own retries switched off."""

    @abstractmethod
    def _request(self, client: Client, prompt: Prompt) -> Completion:
        """Try once, and raise `TemporaryFailure` where another try may succeed."""

    def _loaded_client(self) -> Client:
        with self._loading:
            if self._client is None:
                self._endpoint.check()
                try:
                    with collector_paused():
                        self._client = self._connect()
                except (ImportError, OSError, ValueError) as error:
                    raise ModelSetupError(
                        f"The client for {self.name} cannot start "
                        f"({self._endpoint.quote(str(error))}). Check the installation, and the "
                        "proxy and certificate variables."
                    ) from None
            return self._client

    def _read(self, response: "httpx2.Response", reader: Callable[[Any], T]) -> T:
        if response.is_success:
            try:
                body = response.json()
                # Some gateways report a failure with status 200.
                if not body.get("error"):
                    return reader(body)
            except (ValueError, LookupError, TypeError, AttributeError):
                fault = f"{self._endpoint.host} sent something that is not a model's reply"
                # The address is right if it has answered before, or if this is half a reply.
                is_cut = response.text.startswith("{") and not response.text.rstrip().endswith("}")
                if self._retrier.has_answered or is_cut:
                    setback = Setback.OUTAGE if self._retrier.has_answered else Setback.UNREACHABLE
                    raise TemporaryFailure(setback, fault) from None
                advice = f"Check {self._endpoint.url_variable}, with its path."
                raise ModelSetupError(f"{fault}. {advice}") from None
        raise refusal_error(response, self._endpoint, self._model_advice)

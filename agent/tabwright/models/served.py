"""This module holds what all models behind a web API share."""

import json
import threading
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tabwright.errors import ModelSetupError, UnavailableError
from tabwright.events import Notice, Writing
from tabwright.models import fields
from tabwright.models.base import Model, Notify
from tabwright.models.endpoint import Endpoint
from tabwright.models.failures import Rejection, connection_error, error_in, rejection_error
from tabwright.models.fields import Body
from tabwright.models.imports import collector_paused
from tabwright.models.messages import chat_messages, most_tokens
from tabwright.models.prices import Price, Tokens
from tabwright.models.retry import Retrier, Setback, TemporaryFailure
from tabwright.records.calls import HARD_THINKING, Prompt, Reply, Stop, Usage

if TYPE_CHECKING:
    import httpx2

    from tabwright.models.streams import Incoming

Client = TypeVar("Client")
Opened = tuple["httpx2.Response", Iterable[Any]]
"""This is a response that has begun, with the events that the SDK will parse from it."""

# A stream has stalled after this much silence. Before its first word a model may be thinking.
WRITING_SECONDS, THINKING_SECONDS, HARD_THINKING_SECONDS = 30.0, 90.0, 300.0
# A server that does not stream sends nothing until its whole reply is ready.
REPLY_SECONDS = 600.0
CONNECT_SECONDS = LISTING_SECONDS = 10.0
# The SDKs insist on a key even where the server wants none.
NO_KEY = "none"
_CLOSING_SECONDS = 5.0
_MOST_PATIENCE = 4
_UNENDED_STREAMS = 2
_NOT_A_REPLY = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(slots=True)
class Draft:
    """This is a reply so far. It is whole only once it has a `stop`."""

    text: str = ""
    stop: Stop | None = None
    reason: str = ""
    tokens: Tokens = field(default_factory=lambda: Tokens(0, 0))


class ServedModel(Model, Generic[Client]):
    _needs_limit = False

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
        self.endpoint = endpoint
        self.sends_to = "" if endpoint.is_loopback else endpoint.host
        self._price = price
        self._model_advice = model_advice
        check = "that the server is running" if endpoint.is_loopback else "the network, any proxy"
        self._retrier = Retrier(connection_advice or f"Check {check} and {endpoint.url_variable}.")
        self._client: Client | None = None
        self._loading = threading.Lock()
        # The rest is learnt from the server, and holds for all later calls.
        self._declined = fields.Declined()
        self._patience = 1
        self._unended_streams = 0
        self._is_known_to_stream = False

    @property
    def has_price(self) -> bool:
        return self._price is not None and self._price.is_known

    def load(self, notify: Notify) -> None:
        self._loaded_client()

    def complete(self, prompt: Prompt, notify: Notify) -> Reply:
        self.load(notify)
        if self._price:
            self._price.look_up_meanwhile()
        drafts: list[Draft] = []

        def request() -> Draft:
            if drafts and drafts[-1].text:
                notify(Writing(""))
            drafts.append(Draft())
            self._request(prompt, drafts[-1], notify)
            return drafts[-1]

        whole = self._retrier.call(request, notify)
        # A stream that broke is paid for too.
        usage = sum((self._usage(prompt, draft) for draft in drafts), Usage(calls=1))
        return Reply(whole.text, whole.stop or "done", usage, self.endpoint.quote(whole.reason))

    @abstractmethod
    def _connect(self) -> Client:
        """Import the SDK and make its client, with the SDK's own retries switched off."""

    @abstractmethod
    def _body(self, prompt: Prompt, room: int) -> Body:
        """Give the request for a streamed reply of up to `room` tokens."""

    @abstractmethod
    def _open(
        self, client: Client, body: Body, timeout: "httpx2.Timeout"
    ) -> AbstractContextManager[Opened]:
        """Send the request. The SDK's errors come out as `Rejection` or as those of httpx."""

    @abstractmethod
    def _take(self, event: Any, draft: Draft, prompt: Prompt, *, is_whole: bool) -> None:
        """Add an event to the draft, or the whole reply of a server that did not stream."""

    def _loaded_client(self) -> Client:
        with self._loading:
            if self._client is None:
                self.endpoint.check()
                try:
                    with collector_paused():
                        self._client = self._connect()
                except (ImportError, OSError, ValueError) as error:
                    raise ModelSetupError(
                        f"The client for {self.name} cannot start "
                        f"({self.endpoint.quote(str(error))}). Check the installation, and the "
                        "proxy and certificate variables."
                    ) from None
            return self._client

    def _request(self, prompt: Prompt, draft: Draft, notify: Notify) -> None:
        """Try once, apart from giving way on what the server will not take."""
        longest = self._declined.longest_reply
        room = min(prompt.room, longest or prompt.room)
        while True:
            declined = self._declined.names(prompt.effort)
            body = self._final_body(prompt, room, declined)
            client, timeout = self._loaded_client(), self._timeout(prompt, body)
            try:
                with self._reaching(), self._open(client, body, timeout) as opened:
                    self._receive(opened, draft, prompt, notify)
            except Rejection as rejection:
                if rejection.is_filter:
                    draft.stop, draft.reason = "refused", rejection.message
                    return
                ours = () if draft.text else body.keys() - declined - prompt.extra_body.keys()
                name = fields.field_at_fault(rejection, ours)
                if name in fields.LIMIT_FIELDS and (
                    lower := fields.lower_limit(rejection, room, is_required=self._needs_limit)
                ):
                    # Where the context is too short, the limit may be right for another prompt.
                    room, longest = lower, longest if rejection.is_too_long else lower
                elif name is None or (name in fields.LIMIT_FIELDS and self._needs_limit):
                    raise self._failure(rejection, prompt.extra_body) from None
                else:
                    self._go_without(name, rejection, prompt, notify)
            else:
                self._declined.longest_reply = longest
                return

    def _final_body(self, prompt: Prompt, room: int, declined: set[str]) -> Body:
        ours = {k: v for k, v in self._body(prompt, room).items() if k not in declined}
        body = fields.merged(ours, prompt.extra_body)
        return body if body.get("stream") else self._unstreamed(body)

    def _unstreamed(self, body: Body) -> Body:
        return fields.merged(body, {"stream": False, "stream_options": None})

    def _timeout(self, prompt: Prompt, body: Body) -> "httpx2.Timeout":
        """Give the time for a response to begin."""
        import httpx2

        streams = self._is_known_to_stream and body["stream"]
        seconds = self._thinking_seconds(prompt) * self._patience if streams else REPLY_SECONDS
        return httpx2.Timeout(None if self.is_local else seconds, connect=CONNECT_SECONDS)

    def _thinking_seconds(self, prompt: Prompt) -> float:
        return HARD_THINKING_SECONDS if prompt.effort in HARD_THINKING else THINKING_SECONDS

    def _go_without(self, name: str, rejection: Rejection, prompt: Prompt, notify: Notify) -> None:
        self._declined.add(name, prompt.effort)
        if name in fields.EFFORT_FIELDS and prompt.effort:
            said = rejection.quoted(self.endpoint)
            notify(Notice(f"{self.name} goes without `effort={prompt.effort}` {said}."))

    def _failure(
        self, rejection: Rejection, extra_body: Mapping[str, object] = {}
    ) -> TemporaryFailure | UnavailableError:
        if rejection.is_about_the_request and not rejection.is_too_long:
            for name in filter(rejection.names, extra_body):
                return ModelSetupError(
                    f"{self.endpoint.host} rejected the field {name} "
                    f"{rejection.quoted(self.endpoint)}. Check `extra_body=`."
                )
        return rejection_error(
            rejection, self.endpoint, self._model_advice, has_answered=self._retrier.has_answered
        )

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        import httpx2

        try:
            yield
        except httpx2.RequestError as error:
            if isinstance(error, httpx2.ReadTimeout) and self._is_known_to_stream:
                raise self._stalled() from None
            has_answered = self._retrier.has_answered
            raise connection_error(error, self.endpoint, has_answered=has_answered) from None

    def _receive(self, opened: Opened, draft: Draft, prompt: Prompt, notify: Notify) -> None:
        from tabwright.models.streams import BrokenStream, Incoming

        response, parsed = opened
        incoming, has_events = Incoming(response), False

        def while_waiting() -> None:
            # A listener raises here once the question is cancelled, which ends the request.
            notify(Writing(draft.text))
            if draft.stop and monotonic() - incoming.last_event > _CLOSING_SECONDS:
                raise BrokenStream
            self._check_alive(incoming, draft, prompt)

        try:
            with closing(incoming.events(parsed, while_waiting)) as events:
                for event in events:
                    has_events = True
                    self._add(event, response, draft, prompt, is_whole=False)
                    notify(Writing(draft.text))
        except BrokenStream as error:
            # What comes after the stop, such as the count of tokens, can be done without.
            if draft.stop is None:
                detail = self.endpoint.quote(str(error))
                raise self._broken(f"broke off its reply ({detail})") from None
        if draft.stop is None and (has_events or incoming.is_event_stream):
            self._end_unfinished(incoming, draft)
        elif draft.stop is None:
            self._add(self._parsed(incoming.text), response, draft, prompt, is_whole=True)
        self._is_known_to_stream |= has_events

    def _add(
        self, event: Any, response: "httpx2.Response", draft: Draft, prompt: Prompt, is_whole: bool
    ) -> None:
        if error_in(event):
            raise Rejection(response.status_code, event, response.headers)
        try:
            self._take(event, draft, prompt, is_whole=is_whole)
        except _NOT_A_REPLY:
            raise self._not_a_reply() from None

    def _check_alive(self, incoming: "Incoming", draft: Draft, prompt: Prompt) -> None:
        if draft.text:
            since, allowed = incoming.last_event, WRITING_SECONDS
        elif self.is_local:
            return
        else:
            since, allowed = incoming.last_byte, self._thinking_seconds(prompt)
        if monotonic() - since > allowed * self._patience:
            raise self._stalled()

    def _stalled(self) -> TemporaryFailure:
        # The server may only be slow, and must not be given up on again and again.
        self._patience = min(2 * self._patience, _MOST_PATIENCE)
        return self._broken("stalled")

    def _end_unfinished(self, incoming: "Incoming", draft: Draft) -> None:
        """A stream closed without saying why the model stopped."""
        # A gateway may end the stream in good form after its own source has died in mid-code.
        if draft.text and incoming.has_end_mark and draft.text.count("```") % 2 == 0:
            draft.stop = "done"
            return
        self._unended_streams += 1
        if self._unended_streams >= _UNENDED_STREAMS and not self._is_known_to_stream:
            # Half a reply cannot be told from a whole one in this server's streams.
            self._declined.add("stream")
        raise self._broken("ended its reply early")

    def _parsed(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            if text.startswith("{") and not text.rstrip().endswith("}"):
                raise self._broken("ended its reply early") from None
            raise self._not_a_reply() from None

    def _broken(self, fault: str) -> TemporaryFailure:
        return TemporaryFailure(Setback.BROKEN, f"{self.endpoint.host} {fault}")

    def _not_a_reply(self) -> TemporaryFailure | ModelSetupError:
        fault = f"{self.endpoint.host} sent something that is not a model's reply"
        if self._retrier.has_answered:
            return TemporaryFailure(Setback.OUTAGE, fault)
        return ModelSetupError(f"{fault}. {self.endpoint.url_advice}")

    def _usage(self, prompt: Prompt, draft: Draft) -> Usage:
        tokens = draft.tokens
        if draft.text and not tokens.input and not tokens.output:
            # Some servers count nothing in a stream, and the limits must still hold.
            read = sum(most_tokens(message["content"]) for message in chat_messages(prompt))
            tokens = replace(tokens, input=read, output=most_tokens(draft.text))
        cost = self._price.cost(tokens) if self._price else None
        return Usage(0, tokens.input, tokens.output, cost)

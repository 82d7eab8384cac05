"""The chat reads a line, takes the turn and shows it. No turn's failure ends it."""

import re
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass

from tabwright import Answer, Session
from tabwright.cli.answers import show_answer, view_of
from tabwright.cli.chat_commands import COMMANDS, find_command, words_of
from tabwright.cli.dialogue import at_terminal, user_at
from tabwright.cli.output import print_failure, print_json, say
from tabwright.cli.profiles import table_title
from tabwright.cli.progress import Reporter
from tabwright.cli.screen import code_block, console, plain
from tabwright.config import home_folder
from tabwright.errors import TabwrightError
from tabwright.records.solution import REPLIED
from tabwright.views.wording import Words
from tabwright_common.encoding import decode
from tabwright_datasets.addresses import redacted

# A question may begin with a path: "/api/orders had how many calls?"
COMMAND = re.compile(r"[/／]([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)
OTHER_SPELLINGS = {"exit": "/quit", "quit": "/quit", "/exit": "/quit", "help": "/help"}
OTHER_SPELLINGS |= dict.fromkeys(("?", "/", "/?"), "/help")
TABLES_SHOWN, TURNS_RECALLED = 10, 5


class _Terminated(KeyboardInterrupt):
    """Unlike Ctrl-C, a request to terminate ends the chat."""


def _terminate(*details: object) -> None:
    raise _Terminated


@dataclass
class Chat:
    talk: Session
    reporter: Reporter
    as_json: bool
    yes: bool

    @property
    def words(self) -> Words:
        return self.reporter.words

    def run(self) -> int:
        self.reporter.words = words_of(self.talk)
        return self._with_person() if at_terminal() else self._from_pipe()

    def _from_pipe(self) -> int:
        """The exit status is that of the worst line."""
        worst = 0
        with suppress(EOFError):
            for line in sys.stdin.buffer if sys.stdin else ():
                if line.strip():
                    worst = max(worst, self._take(line, echo=True))
        return worst

    def _with_person(self) -> int:
        from tabwright.cli.chat_input import LineEditor

        about = {name: self.words(f"chat.{name}") for name in COMMANDS}
        editor = LineEditor(home_folder(), self.talk.dataset, about)
        signal.signal(signal.SIGTERM, _terminate)
        self._greet()
        while True:
            line = ""
            try:
                if line := editor.read().strip():
                    self._take(line)
                    say("")
            except EOFError:
                break
            except _Terminated:
                raise
            except KeyboardInterrupt:
                say(f"\n{self.words('chat.stopped')}\n" if line else self.words("chat.leave"))
        if self.talk.answers:
            say(self.words("chat.resume", id=self.talk.id))
        return 0

    def _greet(self) -> None:
        screen, tables, turns = (
            console(stderr=True),
            self.talk.dataset.tables,
            self.talk.answers,
        )
        for table in tables[:TABLES_SHOWN]:
            screen.print(table_title(table, self.words))
        if len(tables) > TABLES_SHOWN:
            screen.print(plain(self.words("chat.more_tables", n=len(tables) - TABLES_SHOWN)))
        if turns:
            screen.print(plain(self.words("chat.resumed", n=len(turns))))
        for turn in turns[-TURNS_RECALLED:]:
            question = " ".join(turn.question.split())
            said = self.words("chat.turn", question=question, failed=turn.status not in REPLIED)
            screen.print(plain(f"  {said}", "dim"), no_wrap=True, overflow="ellipsis")
        screen.print(plain(f"{self.words('chat.greeting')}\n", "dim"))

    def _take(self, given: str | bytes, *, echo: bool = False) -> int:
        about: dict[str, object] = {}
        try:
            line = (given if isinstance(given, str) else decode(given)).strip()
            if echo and not self.as_json:
                console().print(plain(f"\n> {redacted(line)}", "bold cyan"))
            if command := COMMAND.fullmatch(OTHER_SPELLINGS.get(line.lower(), line)):
                about = {"command": command[1].lower()}
                return self._obey(command[1].lower(), command[2] or "")
            about = {"question": line}
            return self._ask(line)
        except TabwrightError as error:
            self._report(error, about)
            return error.exit_status
        finally:
            sys.stdout.flush()

    def _ask(self, question: str) -> int:
        user = user_at(self.reporter, yes=self.yes, as_json=self.as_json)
        self.reporter.words = Words.like(question)
        with self.reporter.doing(self.words("doing.thinking")):
            answer = self.talk.ask(question, user=user)
        keepable = any(table.files for table in self.talk.dataset.tables)
        correction = self.talk.correction if keepable else None
        if self.as_json:
            print_json(answer.to_json() | ({"correction": correction} if correction else {}))
        else:
            _show(answer)
            if correction:
                offer = self.words("chat.offer", text=correction)
                console().print(plain(f"\n{offer}", "cyan"))
        return int(answer.status not in REPLIED)

    def _obey(self, name: str, argument: str) -> int:
        command = find_command(f"/{name}", argument)
        with self.reporter.doing(self.words("doing.working")):
            result = command.act(self.talk, argument)
        if self.as_json:
            said = {"code": result.code} if result.code else {"message": result.message}
            print_json({"command": name, "status": "done", **said, **result.details})
        elif result.answer:
            _show(result.answer)
        else:
            screen = console()
            text = code_block(screen, result.code) if result.code else plain(result.message)
            screen.print(text, soft_wrap=True)
        return 0

    def _report(self, error: TabwrightError, about: dict[str, object]) -> None:
        say(f"Error: {self.words.translated(str(error))}")
        if self.as_json:
            print_failure(str(error), error.run_id, **about)
        elif error.run_id:
            say(self.words("chat.ask_again"))


def _show(answer: Answer) -> None:
    parts = [part for part in view_of(answer) if not part.detail and part.key != "code"]
    show_answer(answer, parts, whole="/save")

import os
import re
import sys

import pytest

CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\r")


class Terminal:
    """The command in a pseudo-terminal."""

    def __init__(self, arguments, columns, folder):
        import pexpect

        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        environment.pop("COLUMNS", None)
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "tabwright", *map(str, arguments)],
            cwd=folder,
            env=environment,
            encoding="utf-8",
            dimensions=(50, columns),
            timeout=90,
        )

    def sees(self, text):
        """Waits for the text, and gives what came before it."""
        self.process.expect_exact(text)
        return CONTROLS.sub("", self.process.before)

    def types(self, keys):
        """Waits for the line editor to take over, which it shows by turning on bracketed paste."""
        before = self.sees("\x1b[?2004h")
        self.process.send(keys)
        return before

    def ends(self):
        """The exit status, and the rest of the output."""
        rest = CONTROLS.sub("", self.process.read())
        self.process.close()
        return self.process.exitstatus, rest


@pytest.fixture
def terminal(tmp_path):
    if sys.platform == "win32":
        pytest.skip("no pseudo-terminals on Windows")
    opened = []

    def open_terminal(*arguments, columns=80):
        opened.append(Terminal(arguments, columns, tmp_path))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.process.close(force=True)


@pytest.fixture
def own_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TABWRIGHT_HOME", str(home))
    return home

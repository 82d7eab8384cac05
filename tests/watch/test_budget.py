import sys
import time

import pytest

from tabwright_sandbox.guest.watch.budget import Budget, OutOfTime


def test_an_alarm_in_a_finalizer_is_not_printed_and_comes_again(monkeypatch):
    class SlowToGo:
        def __del__(self):
            time.sleep(5)

    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    with pytest.raises(OutOfTime), Budget(0.05).spending():
        SlowToGo()
        time.sleep(5)
    assert (printed, sys.unraisablehook) == ([], printed.append)

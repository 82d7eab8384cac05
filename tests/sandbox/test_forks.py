import subprocess
import sys

import pytest

# The main thread blocks the signal, as it does while it forks, so another thread takes it.
EXIT_HEARD_BY_ANOTHER_THREAD = """
import os, signal, threading, time
from tabwright_sandbox.guest.runtime import forks

def listen():
    ours.settimeout(30)
    try:
        while signal.getsignal(signal.SIGCHLD) == signal.SIG_DFL:
            time.sleep(0.05)
        time.sleep(0.2)
        os.posix_spawnp("sh", ["sh", "-c", "exit 3"], os.environ)
        print(forks.receive(ours)[0]["code"], flush=True)
    finally:
        os._exit(0)

ours, theirs = forks.channel_pair()
forks.send(ours, {"files": [], "tables": []})
threading.Thread(target=listen).start()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
forks._Parent(theirs, forks.GuestSettings(1 << 32, 0, "", False)).serve()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the guest runs on Linux")
def test_a_death_is_reported_whichever_thread_gets_the_signal():
    assert subprocess.check_output([sys.executable, "-c", EXIT_HEARD_BY_ANOTHER_THREAD]) == b"3\n"

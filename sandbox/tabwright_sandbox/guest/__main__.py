"""The guest takes the arguments MEMORY_BYTES SPILL_BYTES SPILL_FOLDER [MOUNTED_FILE].

It talks to the host on standard input and output, keeps its scratch folders in the current one,
and exits at the end of its input. MOUNTED_FILE is given in a container, which must show that file.
"""

import gc
import os
import resource
import signal
import sys

from ..protocol.limits import MAX_MESSAGE_BYTES
from .confine import linux


def main() -> None:
    memory_bytes, spill_bytes = map(int, sys.argv[1:3])
    spill_folder, *mounted = sys.argv[3:]
    if not all(map(os.path.exists, mounted)):
        sys.exit(
            "Docker cannot see tabwright's folder. Share it with the engine, or set "
            "TABWRIGHT_HOME to a folder that is shared."
        )
    inbox, outbox = os.dup(0), os.dup(1)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    os.environ.update(HOME=os.getcwd(), TMPDIR=os.getcwd())
    linux.set_inspectable(False)
    linux.adopt_orphans()
    # Not every engine can be asked to do this.
    linux.forbid_new_privileges()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    # Collecting would slow the imports, and later copy every page that it touches in a fork.
    gc.disable()
    import asyncio

    from . import charts
    from .confine import restrict
    from .runtime import forks
    from .runtime.relay import Relay

    charts.install()
    restrict.library_paths()
    gc.freeze()
    settings = forks.GuestSettings(
        memory_bytes, spill_bytes, spill_folder, in_container=bool(mounted)
    )
    zygote = forks.start_zygote(settings, private=(inbox, outbox))

    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # ZeroMQ buffers a message of any number of parts before the relay can refuse it.
    restrict.limit_memory(max(memory_bytes, 2 * MAX_MESSAGE_BYTES))
    asyncio.run(Relay(settings, zygote, inbox, outbox).serve())


if __name__ == "__main__":
    main()

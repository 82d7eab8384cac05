"""What the overhead benchmarks share: a scripted model, a private home, and fair timing."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from loopback import LoopbackModel  # noqa: E402

# An installed package has its bytecode. A checkout gets it in the round that warms the caches.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

ORDERS = ROOT / "datasets" / "samples" / "orders.csv"
QUESTION = "What is the total amount of paid orders?"
CODE = "result = df.loc[df['status'] == 'paid', 'amount'].sum()"
REPLY = f"I sum the amount of the orders whose status is paid.\n```python\n{CODE}\n```"
TABWRIGHT = Path(sys.executable).with_name("tabwright")


@contextmanager
def scripted_setting(
    replies: Callable[[str], str] = lambda text: REPLY, delay: float = 0
) -> Iterator[tuple[Path, LoopbackModel]]:
    """A scratch folder that holds tabwright's home, and a loopback model behind the real SDK."""
    with tempfile.TemporaryDirectory() as folder, LoopbackModel(replies, delay) as model:
        os.environ.update(model.environment("anthropic"), TABWRIGHT_HOME=f"{folder}/home")
        yield Path(folder), model


def bare_script(table: Path, before: str = "") -> list[object]:
    code = f"import pandas as pd\ndf = pd.read_csv({str(table)!r})\n{before}\n{CODE}\nprint(result)"
    return [sys.executable, "-c", code]


def command(arguments: list[object]) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(
    cases: Mapping[str, Callable[[], object]], rounds: int, rest: float = 0.5
) -> dict[str, float]:
    """Median seconds. The cases take turns, after one round that warms the caches.

    The rest between them keeps one case's clean-up out of the next one's time.
    """
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds + 1):
        for name, work in cases.items():
            times[name].append(seconds(work))
            time.sleep(rest)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}

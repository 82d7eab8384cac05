"""Chat, batches and the web page at once, while things go wrong at seeded random moments.

    python benchmarks/mixed_soak.py [--seconds 180] [--seed 1]

Every question must end with the right value or a stated failure. It exits with 1 if one is wrong
or lost. Only this program's own children are killed, and a hog stops a little past the limit.
"""

import argparse
import itertools
import json
import math
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pandas as pd
import psutil
from rig import ORDERS, TABWRIGHT, scripted_setting

import tabwright
from loopback import Disconnect, Failure, Raw
from tabwright.web.server import Server
from web.client import Client

OPTIONS = {"sandbox": "local", "memory": "1g"}
HOG = "blocks = [b'x' * (50 << 20) for _ in range(24)]\nresult = len(blocks)"
BAD_REPLIES = (
    Failure(500),
    Failure(429, headers={"retry-after": "1"}),
    Raw("<html>gateway</html>"),
    Disconnect(),
    "```python\nkept = -1\nresult = df['gone']\n```",
)
AMOUNTS = pd.read_csv(ORDERS)["amount"]
TURNS, BATCH = 12, 20


class Soak:
    def __init__(self, seconds, seed):
        self.end, self.seed = time.monotonic() + seconds, seed
        self.failing_until, self.reply_dice = 0, random.Random(seed)
        self.outcomes, self.troubles, self.reasons = Counter(), Counter(), Counter()
        self.running_batch = None

    def is_on(self):
        return time.monotonic() < self.end

    def reply(self, text):
        if time.monotonic() < self.failing_until:
            return self.reply_dice.choice(BAD_REPLIES)
        verb, rows = re.findall(r"(Keep|Add|Give) the total of the first (\d+) rows", text)[-1]
        total = f"df['amount'].iloc[:{rows}].sum()"
        code = {"Keep": f"kept = {total}", "Add": f"kept = kept + {total}"}.get(verb)
        return f"```python\n{code}\nresult = kept\n```" if code else f"```\nresult = {total}\n```"

    def judge(self, work, status, value, reason, expected):
        if status == "answered":
            is_right = expected is not None and math.isclose(value, expected)
            outcome = "right" if is_right else "WRONG"
        else:
            outcome = "failed" if reason and "tabwright itself" not in reason else "LOST"
            self.reasons[re.sub(r"\S*/\S*|\d+", "_", reason or "")[:110]] += 1
        self.outcomes[work, outcome] += 1
        return status == "answered"

    def converse(self, work, ask):
        """Each turn adds to a variable, so a turn that is lost or run twice shows in the next."""
        dice, kept = random.Random(f"{self.seed} {work} {self.outcomes.total()}"), None
        for _ in itertools.takewhile(lambda _: self.is_on(), range(TURNS)):
            rows = dice.randrange(2, len(AMOUNTS))
            question = f"{'Keep' if kept is None else 'Add'} the total of the first {rows} rows."
            expected = (kept or 0) + AMOUNTS[:rows].sum()
            if self.judge(work, *ask(question), expected):
                kept = expected
            time.sleep(dice.random())

    def chat(self, folder):
        def ask(question):
            try:
                answer = session.ask(question)
            except tabwright.TabwrightError as error:
                return "error", None, str(error)
            return answer.status, answer.value, answer.reason

        while self.is_on():
            with tabwright.Session(ORDERS, **OPTIONS) as session:
                self.converse("chat", ask)

    def web(self, folder):
        def ask(question):
            talk.begin(question=question)
            while (turn := talk.wait())["state"] == "waiting":
                talk.reply(text="")
            if turn["state"] != "finished":
                return turn["state"], None, turn["error"]
            answer = client.json("GET", f"/api/runs/{turn['run']}")
            return answer["status"], answer["value"], answer.get("reason")

        with Server(OPTIONS, port=0) as server, Client(server) as client:
            while self.is_on():
                talk = client.talk(ORDERS.read_bytes(), "orders.csv")
                self.converse("web", ask)

    def batches(self, folder):
        dice = random.Random(self.seed)
        pd.read_csv(ORDERS).to_feather(whole := folder / "whole.feather", compression="zstd")
        for number in itertools.takewhile(lambda _: self.is_on(), itertools.count()):
            # Arrow files have no checksum, so the damage is kept to the footer.
            content = bytearray(whole.read_bytes())
            content[-dice.randrange(7, 11)] ^= 0xFF
            (damaged := folder / f"damaged{number}.feather").write_bytes(content)
            asked = dict.fromkeys(dice.sample(range(2, len(AMOUNTS)), BATCH), ORDERS)
            asked[dice.choice(list(asked))] = damaged
            self.one_batch(asked, folder / f"set{number}.jsonl", folder / f"out{number}.jsonl")

    def one_batch(self, asked, questions, results):
        lines = (
            {"id": rows, "file": str(file), "question": f"Give the total of the first {rows} rows."}
            for rows, file in asked.items()
        )
        questions.write_text("".join(json.dumps(line) + "\n" for line in lines))
        flags = [f"--{name}={value}" for name, value in OPTIONS.items()]
        command = [TABWRIGHT, "batch", questions, "-o", results, "--json", *flags]
        for _ in range(20):
            self.running_batch = subprocess.Popen(command, stdout=-1, stderr=subprocess.DEVNULL)
            summary = self.running_batch.communicate()[0]
            if summary and not json.loads(summary).get("left", 1):
                break
        found = list(map(json.loads, results.read_text().splitlines()))
        counts = Counter(int(line["question_id"]) for line in found)
        self.outcomes["batch", "LOST"] += sum(counts[rows] != 1 for rows in asked)
        for line in found:
            expected = AMOUNTS[: int(line["question_id"])].sum()
            self.judge("batch", line["status"], line.get("value"), line.get("reason"), expected)

    def trouble(self, folder):
        dice = random.Random(self.seed)
        kinds = (self.kill_sandbox, self.kill_batch, self.hog, self.fail_model, self.damage_cache)
        while self.is_on():
            time.sleep(dice.uniform(1, 5))
            kind = dice.choice(kinds)
            with suppress(psutil.Error, FileNotFoundError):
                self.troubles[kind.__name__] += bool(kind(folder, random.Random(dice.random())))

    def kill_sandbox(self, folder, dice):
        children = psutil.Process().children(recursive=True)
        if guests := [c for c in children if "tabwright_sandbox.guest" in " ".join(c.cmdline())]:
            dice.choice(guests).kill()
        return guests

    def kill_batch(self, folder, dice):
        if is_running := self.running_batch and self.running_batch.poll() is None:
            self.running_batch.kill()
        return is_running

    def hog(self, folder, dice):
        with suppress(tabwright.TabwrightError):
            answer = tabwright.run(ORDERS, HOG, **OPTIONS)
            self.judge("hog", answer.status, answer.value, answer.reason, None)
        return True

    def fail_model(self, folder, dice):
        self.failing_until = time.monotonic() + dice.uniform(0.5, 3)
        return True

    def damage_cache(self, folder, dice):
        if cached := sorted((folder / "home" / "cache").rglob("*.arrow")):
            path = dice.choice(cached)
            content = bytearray(path.read_bytes())
            start = dice.randrange(max(1, len(content) - 4096))
            content[start : start + 4096] = bytes(4096)
            path.unlink()
            if dice.random() < 0.7:
                path.write_bytes(content)
        return cached


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--seed", type=int, default=1)
    soak = Soak(**vars(parser.parse_args()))
    works = (soak.chat, soak.web, soak.batches, soak.trouble)
    with scripted_setting(soak.reply) as (folder, _), ThreadPoolExecutor(len(works)) as pool:
        for done in [pool.submit(work, folder) for work in works]:
            done.result()
    for counts in (soak.troubles, soak.outcomes, soak.reasons):
        print(*(f"{n:5} {what}" for what, n in sorted((+counts).items())), "", sep="\n")
    sys.exit(any(outcome.isupper() for _, outcome in +soak.outcomes))


if __name__ == "__main__":
    main()

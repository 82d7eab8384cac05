"""What running steps at once, and writing their code at once, save. The model is scripted.

python benchmarks/methods.py [--delay 2]
"""

import argparse
import json
import re
from functools import partial
from typing import Any

from rig import ORDERS, scripted_setting, side_by_side

import tabwright

GOAL = "Summarise the year."
PARTS = {
    "Total the amount by region.": "result = df.groupby('region')['amount'].sum()",
    "Total the amount by product.": "result = df.groupby('product')['amount'].sum()",
    "Count the orders by status.": "result = df['status'].value_counts()",
    "Find the mean quantity.": "result = df['quantity'].mean()",
    "Bring the four together.": "result = [step_1, step_2, step_3, step_4]",
}
CODES = list(PARTS.values())


def plan(*, chained: bool = False, coded: range = range(0)) -> dict[str, Any]:
    steps = [
        {
            "step": number,
            "goal": goal,
            "depends_on": list(range(1, number)) if chained or number == len(PARTS) else [],
            "expected_output": "its value",
            "code": code if number in coded else None,
        }
        for number, (goal, code) in enumerate(PARTS.items(), 1)
    ]
    return {"goal": GOAL, "steps": steps}


def script(text: str) -> str:
    if step := re.search(r"^Step (\d):", text, re.MULTILINE):
        return f"I take it as it is written.\n```python\n{CODES[int(step[1]) - 1]}\n```"
    return json.dumps(plan(coded=range(1, 6) if '"code"' in text else range(0)))


def ask(**options: Any) -> tabwright.Answer:
    answer = tabwright.ask(ORDERS, GOAL, **options)
    assert answer.status == "answered", answer.reason
    return answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=2, help="seconds for each model call")
    with scripted_setting(script, parser.parse_args().delay) as (_, model):
        # The plan is given and its last step holds its code, so each run makes four calls.
        cases = {
            name: partial(ask, plan_file=plan(chained=chained, coded=range(5, 6)))
            for name, chained in (("at once", False), ("in sequence", True))
        }
        at_once, in_sequence = side_by_side(cases, rounds=1, rest=0).values()
        print(
            f"Four steps: {at_once:.2f} s at once, {in_sequence:.2f} s in sequence: "
            f"{in_sequence / at_once:.1f} x"
        )

        model.delay = 0
        usages = [ask(plan=True, stepwise=stepwise).usage for stepwise in (False, True)]
        whole, stepwise = (usage.input_tokens + usage.output_tokens for usage in usages)
        print(
            f"Tokens: {whole:,} with the code written at once, {stepwise:,} step by step: "
            f"{whole / stepwise:.0%}"
        )


if __name__ == "__main__":
    main()

"""A plan is data: it can be shown, saved, edited and run again."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from tabwright_datasets import Place

MAX_STEPS = 20
MAX_TEXT = 2_000


class InvalidPlanError(ValueError):
    """The message names the fault, for the user or for the model that wrote the plan."""


@dataclass(frozen=True, slots=True)
class PlanStep:
    step: int
    goal: str
    depends_on: tuple[int, ...] = ()
    expected_output: str = ""
    code: str | None = None
    part_of: int | None = None
    """That step was too large, and is built from this one and its other parts."""

    @property
    def variable(self) -> str:
        return f"step_{self.step}"


@dataclass(frozen=True, slots=True)
class Plan:
    goal: str
    steps: tuple[PlanStep, ...]
    tables: tuple[Place, ...] = ()
    """These are those that it was written for. Other files take their names."""
    is_loose: bool = False
    """It did not say what each step needs, so each gets those before it that were done."""

    def can_split(self, step: PlanStep) -> bool:
        """Plans nest one level deep."""
        return not step.part_of and all(other.part_of != step.step for other in self.steps)

    def needed_by(self, numbers: Collection[int]) -> set[int]:
        """Give these steps, and all that they build on."""
        needs = {n for step in self.steps if step.step in numbers for n in step.depends_on}
        return set(numbers) if needs <= set(numbers) else self.needed_by(needs | set(numbers))

    def to_json(self) -> dict[str, Any]:
        steps = [_fields(step) | {"depends_on": list(step.depends_on)} for step in self.steps]
        tables = {"tables": list(map(_fields, self.tables))} if self.tables else {}
        return {"goal": self.goal, "steps": steps, **tables}

    @classmethod
    def from_json(cls, data: object, finished: Collection[int] = ()) -> "Plan":
        """Validate untrusted JSON. Its steps may also depend on the `finished` ones."""
        if not isinstance(data, dict):
            raise InvalidPlanError('a plan is a JSON object with "goal" and "steps"')
        goal = _text(data, "goal", "the plan", limit=100_000)
        listed = data.get("steps")
        if not isinstance(listed, list) or not listed:
            raise InvalidPlanError('"steps" must be a list of at least one step')
        if len(listed) > MAX_STEPS:
            raise InvalidPlanError(f"the plan has {len(listed)} steps; the limit is {MAX_STEPS}")
        steps = tuple(_step(item, position) for position, item in enumerate(listed, 1))
        _check_dependencies(steps, finished)
        return cls(goal, steps, _places(data.get("tables")))


def _fields(item: PlanStep | Place) -> dict[str, Any]:
    return {name: value for name, value in asdict(item).items() if value is not None}


def _places(listed: object) -> tuple[Place, ...]:
    if not isinstance(listed, list | None):
        raise InvalidPlanError('"tables" must be a list')
    forms = [item if isinstance(item, dict) else {"name": item} for item in listed or ()]
    return tuple(map(_place, forms))


def _place(form: dict[str, Any]) -> Place:
    name, columns = _text(form, "name", 'each of "tables"'), form.get("columns")
    file, part = (None if form.get(key) is None else str(form[key]) for key in ("file", "part"))
    listed = tuple(map(str, columns)) if isinstance(columns, list | tuple) else None
    return Place(name, file, part, listed, bool(form.get("family")) or None)


def _is_step_number(value: object) -> bool:
    return type(value) is int and 1 <= value <= 9_999


def _text(data: dict[str, object], key: str, owner: str, limit: int = MAX_TEXT) -> str:
    value = data.get(key)
    if not isinstance(value, str) or not value.strip():
        raise InvalidPlanError(f'{owner} needs "{key}", a text that is not empty')
    if len(value) > limit:
        raise InvalidPlanError(f'"{key}" of {owner} is longer than {limit:,} characters')
    return value.strip()


def _step(data: object, position: int) -> PlanStep:
    if not isinstance(data, dict):
        raise InvalidPlanError(f'item {position} of "steps" is not a JSON object')
    if not _is_step_number(data.get("step")):
        raise InvalidPlanError(f'item {position} of "steps" needs "step", a whole number from 1')
    owner = f"step {data['step']}"
    depends_on = data.get("depends_on")
    if not isinstance(depends_on, list) or not all(map(_is_step_number, depends_on)):
        raise InvalidPlanError(f'{owner} needs "depends_on", a list of step numbers or []')
    if not isinstance(data.get("expected_output"), str):
        raise InvalidPlanError(f'{owner} needs "expected_output", a text')
    code = data.get("code")
    if code is not None and not isinstance(code, str):
        raise InvalidPlanError(f'"code" of {owner} must be one text, with \\n between its lines')
    return PlanStep(
        data["step"],
        _text(data, "goal", owner),
        tuple(dict.fromkeys(depends_on)),
        data["expected_output"].strip()[:MAX_TEXT],
        code if code and code.strip() else None,
        data["part_of"] if _is_step_number(data.get("part_of")) else None,
    )


def _check_dependencies(steps: tuple[PlanStep, ...], finished: Collection[int]) -> None:
    numbers = [step.step for step in steps]
    for step in steps:
        if numbers.count(step.step) > 1:
            raise InvalidPlanError(f"two steps have the number {step.step}")
        if any(other.step == step.part_of and other.part_of for other in steps):
            raise InvalidPlanError(f"step {step.step} is part of a part, but plans nest only once")
        for needed in step.depends_on:
            if needed not in numbers and needed not in finished:
                raise InvalidPlanError(f"step {step.step} depends on unknown step {needed}")
    try:
        TopologicalSorter({step.step: step.depends_on for step in steps}).prepare()
    except CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise InvalidPlanError(f"the steps depend on each other in a cycle: {cycle}") from None

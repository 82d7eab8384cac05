"""This module words a description. Every word is in in_words.toml."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tabwright.views.in_words import terms
from tabwright.views.in_words.description import (
    EVERY_COLUMN,
    ROW_COUNT,
    Join,
    Rows,
    Step,
    Term,
    require,
)
from tabwright.views.wording import Words
from tabwright_common.text import printable

LONGEST = 420
MOST_VALUES = 12
# Full-width marks bring their own room. The spaces of a name or a value are kept from this rule.
_NEEDLESS_SPACE = re.compile(" (?=[（），“])|(?<=[（），”]) ")
_OWN_SPACE = "\x01"
_ARITHMETIC = ("plus", "minus", "times", "divided", "power", "remainder", "floor_divided")
# The wording of these ends after its operand, so a longer phrase must show where it ends.
_TRAILING = ("rounded", "rounded_whole", "as_integer", "in_text", "collected")
_OF_ONE_VALUE = ("lower", "upper", "trimmed", "as_number", "as_date", "as_text")
_LOOSE = {*_ARITHMETIC, *_TRAILING, *_OF_ONE_VALUE, "choice", "filled", "swapped", "replaced"}
_LOOSE |= {"pattern_replaced", "items", "share_of_groups", "count_if", "share", "across"}
_LOOSE |= {"within", "as_date_in", "formatted", "p_value", "parts"}
_PLAIN_MEASURES = ("sum", "mean", "median", "max", "min", "count", "row_count")
_COMPARISONS = ("is", "is_not", "more", "less", "at_least", "at_most", "between")
_OF_TRUTHS = ("any", "all", "share", "count_if", "not", "any_case")
# Even where one of these is a truth, it is a value and no statement.
_VALUES = {"column", "literal", "pick", "total", "within", "choice", "filled", "collected"}
_VALUES |= {"max", "min", "mode", "first", "last", "swapped"}


def sentence(description: Term, words: Words, name_tables: bool) -> str:
    speaker = _Speaker(words, name_tables, _shared_names(description))
    text = speaker.phrase(description)
    # A name keeps its case, and the article stays before a name or a number.
    bare = text.removeprefix(speaker.say("the"))
    if not (bare.startswith(tuple(speaker.names)) or bare[0].isdigit()):
        text = bare
    if not text.startswith(tuple(speaker.names)):
        text = text[0].upper() + text[1:]
    text = _NEEDLESS_SPACE.sub("", text).replace(_OWN_SPACE, " ")
    require(len(text) <= LONGEST)
    return printable(speaker.say("sentence", a=text))


@dataclass(frozen=True, slots=True)
class _Speaker:
    words: Words
    name_tables: bool
    shared: frozenset[str]
    """More than one of the joined tables has a column of each of these names."""
    names: set[str] = field(default_factory=set)
    inside: bool = False
    """Other rows are being spoken of, so a total of all rows must say that it is one."""
    groups: Rows | None = None
    it: Term | None = None
    """This measure of the groups was just said, and is called `pronoun` from here on."""
    pronoun: str = "it"

    def say(self, key: str, /, **fields: object) -> str:
        return self.words(f"in_words.{key}", **fields)

    def phrase(self, term: Term) -> str:
        """Word a value. A condition, as a value, is whether it holds."""
        if term == self.it:
            return self.say(self.pronoun)
        if term.kind == "bool" and term.op not in _VALUES:
            return self.say("whether", a=self.condition(term))
        return self._plain(term)

    def condition(self, term: Term) -> str:
        if term.op in ("and", "or"):
            parts = [
                self._bracketed(self.condition(part), _has_options(part)) for part in term.args
            ]
            return self.say(term.op).join(parts)
        if term.op == "total" and term.rows and term.args[0].op in ("any", "all"):
            return self._total(term.args[0], term.rows, as_condition=True)
        if term.op in _VALUES or term == self.it:
            return self.say("true", a=self.operand(term))
        return self._plain(term)

    def operand(self, term: Term) -> str:
        text = self.phrase(term)
        if term == self.it:
            return text
        loose = term.op in _LOOSE or (term.kind == "bool" and term.op not in ("column", "literal"))
        if term.rows:
            loose = loose or self.inside or self.name_tables or bool(term.rows.steps)
        return self._bracketed(text, loose)

    def _bracketed(self, text: str, needed: bool = True) -> str:
        return self.say("brackets", a=text) if needed else text

    def _listed(self, items: Sequence[Term]) -> str:
        said = [self.operand(item) if len(items) > 1 else self.phrase(item) for item in items]
        return (
            self.say("comma").join(said[:-1]) + self.say("last_item") * (len(said) > 1) + said[-1]
        )

    def _keys(self, keys: Sequence[Term]) -> str:
        """Word what comes after "each"."""
        if len(keys) > 1:
            return self._listed(keys).removeprefix(self.say("the"))
        return self._bare(keys[0])

    def _name(self, name: str) -> str:
        said = self.say(
            "name" if name.isidentifier() else "long_name", a=_OWN_SPACE.join(name.split())
        )
        self.names.add(said)
        return said

    def _plain(self, term: Term) -> str:
        op, args = term.op, term.args
        match op:
            case "column":
                name = self._name(term.value)
                if term.value not in self.shared:
                    return name
                return self.say("column_of", a=name, table=self._name(term.table))
            case "literal":
                return self._literal(term.value)
            case "row_number":
                require(not term.value.steps and not term.value.sides)
            case "values":
                return self.words.listed(map(self.operand, args), most=MOST_VALUES)
            case "either":
                return self.say("or").join(map(self.operand, args))
            case "items":
                # An item with stages has semicolons of its own.
                said = [self.phrase(item) for item in args]
                semicolon = self.say("then")
                return semicolon.join(self._bracketed(text, semicolon in text) for text in said)
            case "present" | "missing" if args == (EVERY_COLUMN,):
                return self.say(f"{op}_throughout")
            case "max" | "min" if args[0] == self.it:
                return self.say("extreme_of_these", most=self._most(args[0], op == "max"))
            case "max" | "min":
                return self.say(
                    "extreme", most=self._most(args[0], op == "max"), a=self._bare(args[0])
                )
            case "pick" | "total" | "within" | "repeats" if term.rows:
                return self._over(term, term.rows)
        if op in _COMPARISONS and args[0].kind == "date" and self.words.has(f"in_words.{op}_date"):
            op += "_date"
        said = [self._argument(term, place) for place in range(len(args))]
        return self.say(op, n=term.value, **dict(zip("abc", said, strict=False)))

    def _argument(self, term: Term, place: int) -> str:
        op, arg = term.op, term.args[place]
        if op in _OF_TRUTHS or (op, place) == ("choice", 0):
            return self._bracketed(self.condition(arg), op == "not" or arg.op in ("and", "or"))
        chained = place == 0 and op == arg.op and op in ("plus", "times")
        unbracketed = op in (*_TRAILING, "entry", "across", "p_value") and arg.op != "choice"
        simple = arg.op in _OF_ONE_VALUE
        if chained or unbracketed or (simple and term.kind == "bool" and place == 0):
            return self.phrase(arg)
        # "The logarithm of x plus 1" has two readings, but one measure minus another has not.
        is_open = op in _ARITHMETIC and place == 0 and arg.args
        if is_open and not all(side.rows or side.op in _PLAIN_MEASURES for side in term.args):
            return self._bracketed(self.phrase(arg))
        return self.operand(arg)

    def _literal(self, value: object) -> str:
        if isinstance(value, bool):
            return self.say("yes" if value else "no")
        text = repr(value).replace(" ", _OWN_SPACE)
        return text.removesuffix(".0") if isinstance(value, float) else text

    def _bare(self, term: Term) -> str:
        said = self.phrase(term)
        return self._bracketed(said.removeprefix(self.say("the")), self.operand(term) != said)

    def _most(self, term: Term, descending: bool) -> str:
        kind = term.kind if term.kind in ("date", "text") else "number"
        return self.say(f"{'most' if descending else 'least'}_{kind}")

    def _over(self, term: Term, rows: Rows) -> str:
        require(rows.source)
        if term.op == "total" and self.groups and rows == self.groups:
            measured = replace(self, pronoun="these").phrase(term.args[0])
            return self.say("of_all_groups", a=measured)
        speaker = replace(self, groups=None, it=None)
        if term.op == "total":
            return speaker._total(term.args[0], rows)
        if term.op == "pick":
            return speaker._pick(term.args, rows)
        require(rows.grouped_at is None)
        among = self._rows(_tidied(rows)) or self.say("all_rows")
        if term.op == "repeats":
            return self.say("repeats", a=self._listed(term.args), rows=among)
        keys = self._keys(term.args[1:])
        return self.say("within", a=self.phrase(term.args[0]), keys=keys, rows=among)

    def _total(self, measure: Term, rows: Rows, as_condition: bool = False) -> str:
        rows = _tidied(rows).unsorted()
        last = rows.steps[-1] if rows.steps else Step("filter")
        once_each = last.op in ("first_each", "last_each") and last.n == 1
        if (
            measure == ROW_COUNT
            and (last.op == "group" or once_each)
            and rows.before(-1).grouped_at is None
        ):
            return self._distinct_count(last, rows.before(-1).unsorted())
        if last.only_distinct and measure.op == "any":
            rows = rows.before(-1)  # Repeats make no difference to whether a value occurs.
        if rows.grouped_at is not None:
            require(not as_condition)
            return self._grouped((), rows, measure)
        inner = replace(self, inside=True)
        said = inner._plain(measure) if as_condition else inner.phrase(measure)
        if measure.op in _OF_TRUTHS:
            among = self._rows(rows) or self.say("all_rows") * (
                self.inside and measure.op == "share"
            )
            return self.say("among", a=said, rows=among)
        return self._scoped(said, rows, "_count" * (measure == ROW_COUNT))

    def _distinct_count(self, step: Step, rows: Rows) -> str:
        if step.terms == (EVERY_COLUMN,):
            return self._scoped(self.say("distinct_row_count"), rows)
        tests = [s.terms[0] for s in rows.steps if s.op == "filter"]
        held = {part for test in tests for part in (test.args if test.op == "and" else [test])}
        present = all(terms.made("present", "bool", key) in held for key in step.terms)
        with_missing = (step.keeps_missing or step.op != "group") and not present
        key = "distinct_count" + "_with_missing" * with_missing
        return self._scoped(self.say(key, a=self._keys(step.terms)), rows)

    def _pick(self, shown: Sequence[Term], rows: Rows) -> str:
        if rows.grouped_at is not None:
            return self._grouped(shown, _tidied(rows), None)
        rows, inner = _tidied(rows), replace(self, inside=True)
        if shown[0] == EVERY_COLUMN:
            added = inner._listed(shown[1:]) if shown[1:] else ""
            return self.say("whole_rows", rows=self._rows(rows) or self.say("all_rows"), a=added)
        said = inner.operand(shown[0]) if len(shown) == 1 else inner._listed(shown)
        match rows.steps:
            case [*_, Step("sort") as order]:
                listed = self._pick(shown, rows.before(-1))
                return self.say("ordered", a=listed, order=inner._order(order))
            case [*_, Step("sort", by, descending=[down]), Step("first", n=n)] if by == shown:
                most, name = self._most(by[0], down), inner._bare(by[0])
                said = self.say("extreme" if n == 1 else "extremes", most=most, a=name, n=n)
                return self._scoped(said, rows.before(-2))
        if shown[0].op == "column":
            said = self.say("the") + said
        return replace(self, inside=self.inside or not rows.steps)._scoped(said, rows, "_values")

    def _scoped(self, what: str, rows: Rows, form: str = "") -> str:
        """Say in which rows something is taken."""
        table, where = self._source(rows), ""
        match rows.steps:
            case [Step("filter", [condition])]:
                where = replace(self, inside=True).condition(condition)
            case [_, *_] if form == "_count":
                return self.say("number_of", rows=self._rows(rows))
            case [_, *_]:
                return self.say("in_rows", a=what, rows=self._rows(rows))
            case _ if self.inside and not table:
                return self.say("in_rows", a=what, rows=self.say("all_rows"))
        return (
            self.say(f"scoped{form}", a=what, table=table, where=where) if table or where else what
        )

    def _source(self, rows: Rows) -> str:
        if not isinstance(join := rows.source, Join):
            return self._name(join) if self.name_tables else ""
        plain = replace(self, name_tables=True, shared=frozenset())
        left, right = (
            self._bracketed(plain._rows(_tidied(side))) if side.steps else plain._source(side)
            for side in rows.sides
        )
        on = [
            plain.operand(a)
            if plain.operand(a) == plain.operand(b)
            else self.say("pair", a=plain.operand(a), b=plain.operand(b))
            for a, b in join.on
        ]
        return self.say(f"{join.how}_join", a=left, b=right, on=self.say("and").join(on))

    def _rows(self, rows: Rows) -> str:
        """Word some rows as a noun, from their last step back. All of the only table is ""."""
        inner, table = replace(self, inside=True), self._source(rows)
        match rows.steps:
            case []:
                return self.say("rows", table=table) if table else ""
            case [Step("filter", [condition])]:
                return self.say("rows", table=table, where=inner.condition(condition))
            case [Step("filter", [condition]), Step("first" | "last" as op, n=1)]:
                return self.say(f"{op}_where", table=table, where=inner.condition(condition))
            case [*_, Step("sort", [by], descending=[down]), Step("first", n=n)]:
                most, name = self._most(by, down), inner._bare(by)
                said = self.say("top_row" if n == 1 else "top_rows", n=n, most=most, a=name)
                return self.say("among", a=said, rows=self._rows(rows.before(-2)))
            case [*_, Step("sort", [by], descending=[down]), Step("first_each", keys, 1)]:
                most, name = self._most(by, down), inner._bare(by)
                said = self.say("top_each", most=most, a=name, keys=inner._keys(keys))
                return self.say("among", a=said, rows=self._rows(rows.before(-2)))
        step, before = rows.steps[-1], self._rows(rows.before(-1))
        if step.op == "sort":
            before = before or self.say("all_rows")
            return self.say("sorted_rows", rows=before, order=inner._order(step))
        if step.op == "filter":
            said = self.say("rows", where=inner.condition(step.terms[0]))
        elif step.op == "split":
            said = self.say(
                "split_rows", a=inner.operand(step.terms[0]), b=inner.operand(step.terms[1])
            )
        elif step.terms == (EVERY_COLUMN,):
            said = self.say("distinct_rows")
        else:
            each = inner._keys(step.terms) if step.terms else ""
            one = step.n == 1 and step.op != "nth"
            said = self.say(f"{step.op}_row" + "s" * (not one), n=step.n, keys=each)
        return self.say("among", a=said, rows=before)

    def _order(self, step: Step) -> str:
        return self.say("next_key").join(
            self.say("order", most=self._most(by, down), a="" if by == self.it else self._bare(by))
            for by, down in zip(step.terms, step.descending, strict=True)
        )

    def _grouped(self, shown: Sequence[Term], rows: Rows, measure: Term | None) -> str:
        """Say what is measured for each group, and then each thing that is done with the groups."""
        at = rows.grouped_at or 0
        keys, later = rows.steps[at].terms, rows.steps[at + 1 :]
        used = [*(measure.args if measure else ()), *(t for step in later for t in step.terms)]
        measures = [term for term in shown if term not in keys]
        lead = measures or list(dict.fromkeys(m for t in used for m in _measures(t, keys)))
        inner = replace(self, inside=True)
        if lead:
            what = inner._listed(lead)
            if len(lead) == 1 and lead[0].op in _LOOSE and (at or self._source(rows)):
                what = self._bracketed(what)
            first = self.say(
                "for_each",
                a=self._scoped(what, rows.before(at), "_count" * (lead == [ROW_COUNT])),
                keys=inner._keys(keys),
            )
        else:
            first = self._scoped(self.say("distinct", a=inner._keys(keys)), rows.before(at))
        subject = lead or keys
        it = subject[0] if len(subject) == 1 else None
        speaker = replace(inner, groups=rows.before(at + 1), it=it)
        only_keys = not measures and measure is None and (lead or set(shown) != set(keys))
        stages = [first, *speaker._stages(later, inner._keys(shown) if only_keys else "")]
        if measure == ROW_COUNT:
            stages.append(self.say("how_many"))
        elif measure and measure.op in ("max", "min") and measure.args == (it,):
            stages.append(self.say("top", most=self._most(measure.args[0], measure.op == "max")))
        elif measure and measure.op in _OF_TRUTHS:
            stages.append(self.say(f"{measure.op}_groups", a=speaker.condition(measure.args[0])))
        elif measure:
            stages.append(replace(speaker, pronoun="these").phrase(measure))
        return self.say("then").join(stages)

    def _stages(self, steps: Sequence[Step], keys: str) -> Iterator[str]:
        """`keys` are the labels that the answer gives, where it leaves the measures out."""
        match steps:
            case []:
                yield from [self.say("only_keys", keys=keys)] * bool(keys)
                return
            case [Step("sort", [by], descending=[down]), Step("first", n=n), *rest]:
                fields = {
                    "most": self._most(by, down),
                    "a": "" if by == self.it else self._bare(by),
                }
                key = "top" if n == 1 else "tops"
                if keys and not rest:
                    yield self.say(f"keys_of_{key}", n=n, keys=keys, **fields)
                    return
                yield self.say(key, n=n, **fields)
            case [Step("filter", [condition]), *rest]:
                yield self.say("only_where", where=self.condition(condition))
            case [Step("sort") as step, *rest]:
                yield self._order(step)
            case [step, *rest]:
                each = self._keys(step.terms) if step.terms else ""
                yield self.say(f"{step.op}_groups", n=step.n, keys=each)
        yield from self._stages(rest, keys)


def _has_options(condition: Term) -> bool:
    """Beside "and" or "or", the end of such a condition would not be clear."""
    listed = (arg for arg in condition.args if arg.op in ("either", "values"))
    return condition.op in ("and", "or", "not", "any_case") or any(
        len(arg.args) > 1 for arg in listed
    )


def _measures(term: Term, keys: Sequence[Term]) -> Iterator[Term]:
    """Give the parts of a term that are neither a group's key nor the same for all groups."""
    if term in keys or term.rows or term.op == "literal":
        return
    if term.kind == "bool" and term.op not in ("any", "all", *_VALUES):
        for arg in term.args:
            yield from _measures(arg, keys)
    elif not _of_keys(term, keys):
        yield term


def _of_keys(term: Term, keys: Sequence[Term]) -> bool:
    if term in keys or term.rows or term.op == "literal":
        return True
    plain = term.op in (*_ARITHMETIC, "values", "either", "year", "month", "lower", "length")
    return plain and all(_of_keys(arg, keys) for arg in term.args)


def _tidied(rows: Rows) -> Rows:
    """Give the same rows by fewer steps: filters come before a sort, and like steps are one."""
    steps: list[Step] = []
    order: list[Step] = []
    for step in rows.steps:
        held = [steps.pop()] if steps and steps[-1].op == "sort" else []
        if step.op == "filter":
            if steps and steps[-1].op == "filter":
                step = Step("filter", (terms.logic("and", *steps.pop().terms, *step.terms),))
            steps += [step, *held]
        elif step.op == "sort":
            order = [step]  # It has taken over what the earlier sort still decides.
            steps.append(step)
        elif step.op == "first" and not held and steps and _at_most(steps[-1], step.n):
            pass
        elif step == Step("last") and order and order[0].terms == (ROW_COUNT,):
            # Missing values sort last either way, so only a count's order can be turned round.
            steps += [replace(order[0], descending=(not order[0].descending[0],)), Step("first")]
        elif step.op == "first" and not held and steps and steps[-1].op == "first":
            steps[-1] = step
        elif step.op in ("group", "split"):
            steps, order = [*steps, *held, step], []
        else:  # "The first 3" means little without the order, however long ago that was set.
            steps += [*order, step]
    if steps and steps[-1].quiet:
        steps.pop()
    return replace(rows, steps=tuple(steps))


def _at_most(step: Step, n: int) -> bool:
    return step.op == "nth" or (step.op in ("first", "last") and step.n <= n)


def _shared_names(description: Term) -> frozenset[str]:
    shared: set[str] = set()
    for rows in (term.rows for term in description.walk() if term.rows):
        if isinstance(join := rows.source, Join):
            left, right = ({column.value for column in side.columns} for side in rows.sides)
            alike = {a.value for a, b in join.on if a.value == b.value and join.how == "inner"}
            shared |= (left & right) - alike
    return frozenset(shared)

"""Watched code gives the value, the exception and the warnings that it gives unwatched."""

import pickle
import traceback
import warnings
import weakref

import pytest

from tabwright_sandbox.guest.watch import cell
from watch.examples import BATCHES, examples, tables
from watch.watching import Kernel

AWKWARD = [
    "df['fare'][0] = 1\ndf.fare.sum()",
    "df[df.fare > 5]['fare'] = 1\ndf.fare.sum()",
    "df['fare'].loc[0] = 1\ndf['fare'].iloc[0] += 1\ndf.fare.sum()",
    "df['note'].fillna('x', inplace=True)\ndf.note.count()",
    "df.fare.update(pd.Series([1.0]))\ndf.fare.sum()",
    "def column():\n    return df['fare']\ncolumn()[0] = 1",
    "s = df['fare']\ns[0] = 1\ns.clip(0, 5, inplace=True)\n[s.sum(), df.fare.sum()]",
    "def f(limit):\n    return df.query('fare > @limit').eval('fare * @limit').sum()\nf(3)",
    "log = []\ndef t(x):\n    log.append(x)\n    return x\n"
    "d = {t(1): t(2)}\nd[t(3)] = t(4)\nt(0) and t(5)\nt(1) < t(0) < t(9)\nlog",
    "items = (x for x in df.fare)\nfirst = next(items)\n[first, len(list(items))]",
    "def g():\n    yield from df.fare[:3]\nlist(g())",
    "np.random.seed(1)\n[df.sample(3).fare.sum(), np.random.rand()]",
    "x = 1\ndf['nothing']",
    "(df\n .fare\n .nothing())",
    "[1 / (20 - i) for i in range(30)]",
    "def f(n):\n    'doc'\n    return n and n + f(n - 1)\n[f(200), f.__doc__]",
    "def f():\n    'doc'\n    a = 1\n    return sorted(locals())\n[f(), f.__doc__]",
    "def f():\n    n = 0\n    def g():\n        nonlocal n\n        n += 1\n"
    "    g()\n    return n\nf()",
    "for i in range(40):\n    if i == 3:\n        continue\n    if i == 30:\n        break\n"
    "else:\n    i = -1\ni",
    "a, (b, *c) = d = 1, (2, 3)\n[a, b, c, d, (e := 5), e, f'{a!r:>{b}}', [*c, *c], {**{1: 2}}]",
    "[y := x for x in range(20) if (z := x) > 1], y, z",
    "np.arange(12).reshape(3, 4)[::2, ..., 1:][0].tolist()",
    "class A:\n    __x = 1\n    def f(self):\n        return self.__x\nA().f()",
    "match df.shape:\n    case (n, _):\n        result = n",
    "try:\n    1 / 0\nexcept ZeroDivisionError as e:\n    raise KeyError(1) from e",
    "import warnings\nwarnings.simplefilter('error')\ndf.plan.str.contains('(a)')",
    "np.log(df.change).sum()",
    "df.groupby('nothing')",
    "df.groupby(df.fare.map(lambda x: [x])).ndim",
    "x: int = 3\nx += 1\ny: str\ndel df['fare']\n[x, df.shape]",
    "from concurrent.futures import ThreadPoolExecutor\n"
    "list(ThreadPoolExecutor(2).map(lambda p: len(df[df.plan == p]), ['annual', 'casual']))",
    "a = np.arange(4)\na.resize(6)\na",
    "a = df.fare.to_numpy().copy()\na[0] = a.argmax() + a[a > 5].sum()\na.resize(3)\na",
    "a = np.arange(4)\nb = a[:2]\na.resize(6)",
    "a = np.array(df.fare)\ns = pd.Series(a, copy=False)\ns[s > 5].sum()\ns.iloc[0] = -1\na[0]",
    "a = np.array(df.fare)\ns = pd.Series(a, copy=False)\ns.clip(0, 1, inplace=True)\na[0]",
    "d = df.copy()\nv = d.fare.values\nd[d.fare > 5].age.mean()\nd.loc[0, 'fare'] = -1\nv[0]",
    "x = " + " + ".join(["1"] * 400) + "\nx",
]


def observe(code, watched, data=None):
    kernel = Kernel(data or tables(), watched)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            kernel.run(code, "How many casual trips in 2024?")
            outcome = repr(kernel.value)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            outcome = repr(error), [one.lineno for one in frames if one.filename == "<cell>"]
    return outcome, [(one.category, one.filename, one.lineno) for one in caught]


@pytest.mark.parametrize("code", AWKWARD, ids=range(len(AWKWARD)))
def test_awkward_code_behaves_the_same(code):
    assert observe(code, watched=True) == observe(code, watched=False)


@pytest.mark.parametrize("batch", [*(b for b in BATCHES if "sql" not in b), "sql_traps"])
def test_every_example_behaves_the_same(batch):
    for _, data, _, code in examples(batch):
        assert observe(code, True, data) == observe(code, False, data), code


def test_a_faulty_check_does_not_fail_the_code(monkeypatch):
    monkeypatch.setitem(cell._INSPECTORS, "sum", [lambda op, context: 1 / 0])
    kernel = Kernel(tables())
    report = kernel.run("df[df.plan == 'Casual'].fare.sum()")
    assert kernel.value == 0
    assert [warning["kind"] for warning in report["warnings"]] == ["absent_value", "not_checked"]
    assert "ZeroDivisionError" in report["warnings"][1]["message"]


def test_only_what_builds_on_unchecked_code_says_so(monkeypatch):
    kernel = Kernel(tables())
    with monkeypatch.context() as patch:
        patch.setattr(cell, "Instrumenter", lambda recorder: 1 / 0)
        (first,) = kernel.run("dear = df[df.fare > 5]\nresult = len(dear)")["warnings"]
    later = kernel.run("result = dear.fare.sum()")["warnings"]
    assert (first["kind"], later[-1]["kind"]) == ("not_checked", "not_checked")
    assert not kernel.run("result = df.fare.sum()")["warnings"]


def test_intermediate_frames_are_let_go():
    kernel = Kernel(tables())
    kernel.namespace["weakref"] = weakref
    kernel.run("part = df[df.fare > 5]\nseen = weakref.ref(part)\npart = part.head()\n[seen()]")
    assert kernel.value == [None]


def test_a_long_loop_is_recorded_only_for_its_first_passes():
    def operations(passes):
        kernel = Kernel(tables())
        kernel.run(f"t = 0\nfor i in range({passes}):\n    t += df.fare.iloc[0]\nt")
        return len(kernel.cell._derivation.ops)

    assert operations(50) == operations(500)


def test_a_function_sent_to_another_process_runs_unwatched():
    kernel = Kernel(tables())
    kernel.run("double = lambda x: 2 * x")
    ours = [value for name, value in kernel.namespace.items() if name.startswith("__tabwright")]
    assert ours
    assert not any(pickle.loads(pickle.dumps(ours)))

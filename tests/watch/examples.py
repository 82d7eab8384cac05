"""Invented tables with known faults, and model-written code that falls for them or does not.

In pairs/*.txt, `? ` starts a question, `- KIND ` misleading code and `+ ` sound code. Lines that
start with two spaces continue the code. Code may be a bare query.
"""

import functools
from pathlib import Path

import numpy as np
import pandas as pd

PAIRS = Path(__file__).parent / "pairs"
BATCHES = sorted(path.stem for path in PAIRS.glob("*.txt"))


@functools.cache
def tables():
    random = np.random.default_rng(7)
    size = 400

    def pick(*values, p=None):
        return pd.Series(np.array(values, dtype=object)[random.choice(len(values), size, p=p)])

    def text(*values, p=None):
        return pick(*values, p=p).astype("str")

    minutes = np.sort(random.choice(547 * 1440, size, replace=False))
    started = pd.Series(pd.Timestamp("2023-07-01") + pd.to_timedelta(minutes, unit="min"))
    started[[200, 201]] = pd.to_datetime(["2024-03-31 09:30", "2024-03-31 18:05"])
    trips = pd.DataFrame(
        {
            "trip_id": np.arange(73001, 73001 + size),
            "rider_id": random.integers(1, 46, size),
            "station_id": random.integers(1, 9, size),
            "started": started,
            "started_text": started.dt.strftime("%Y-%m-%d %H:%M"),
            "day": started.dt.normalize(),
            "plan": text("annual", "casual", "student", p=[0.6, 0.3, 0.1]),
            "town": text("Leeds", "leeds", "Leeds ", "York", "Hull", p=[0.2, 0.1, 0.1, 0.35, 0.25]),
            "payment": text("card", "cash", "app", None),
            "bike": pd.Series(["road"] * 150 + ["cargo"] * 150 + ["folding"] * 100, dtype="str"),
            "fare": random.uniform(2, 40, size).round(3),
            "km": text("1.5", "2", "12", "3,5", "7 km", "9.25"),
            "tip": text("1", "2.5", "10", "n/a"),
            "temp": pick(4.5, 11.0, 17.5, 21.0, -2.0, -999.0).astype(float),
            "age": pick(19, 25, 33, 41, 58, 64, 999).astype(int),
            "change": random.integers(-3, 4, size),
            "note": text("flat tyre", "late", None, p=[0.1, 0.1, 0.8]),
        }
    )
    riders = pd.DataFrame(
        {
            "rider_id": np.arange(1, 41),
            "tier": ["gold", "silver", "silver", "bronze"] * 10,
            "credit": np.arange(40) * 5.0 + 20,
            "points": [90, 90, *range(38)],
        }
    )
    stations = pd.DataFrame(
        {
            "station_id": np.arange(1, 11),
            "zone": ["inner", "outer"] * 5,
            "docks": np.arange(10, 20),
        }
    )
    repairs = pd.DataFrame(
        {
            "station_id": [1, 1, 2, 2, 2, 3, 4, 5, 6, 7, 8, 8],
            "crew": list("AABBBAABBABB"),
            "cost": np.arange(12) * 7.0 + 30,
        }
    )
    sales = pd.DataFrame(
        {
            "地区": text("华东", "华南", "华北", p=[0.6, 0.3, 0.1]),
            "城市": text("北京", "北京市", "上海", "广州"),
            "状态": text("已支付", "已退款", "待支付"),
            "渠道": text("线上", "门店", None),
            "年份": pick(2022, 2023, 2024).astype(int),
            "金额": random.uniform(10, 900, size).round(2),
            "重量": text("3", "4.5", "约5", "6公斤"),
            "评分": pick(1, 2, 3, 4, 5, -1).astype(int),
        }
    )
    return {
        "trips": trips,
        "riders": riders,
        "stations": stations,
        "repairs": repairs,
        "销售": sales,
    }


@functools.cache
def other_tables():
    """For the held-out batch, which was written after the checks were tuned."""
    random = np.random.default_rng(11)
    size = 240

    def pick(*values, p=None):
        return pd.Series([values[i] for i in random.choice(len(values), size, p=p)])

    hours = pd.to_timedelta(random.choice(730 * 24, size, replace=False), unit="h")
    opened = pd.Series(pd.Timestamp("2021-01-01 00:20") + hours)
    opened[:3] = pd.to_datetime(["2022-06-30 08:00", "2022-06-30 13:10", "2022-12-31 10:00"])
    tickets = pd.DataFrame(
        {
            "Ticket No": np.arange(5000, 5000 + size),
            "Agent": pick(*[f"A{number:02}" for number in range(1, 15)]),
            "Opened": opened,
            "Priority": pick("Urgent", "Routine", "Deferred", p=[0.15, 0.6, 0.25]),
            "Product": pick("Smart TV", "smart tv", "Smart-TV", "Router", "Camera"),
            "Language": pick("French", "German", "Dutch", None),
            "Queue": ["billing"] * 90 + ["returns"] * 90 + ["setup"] * 60,
            "Minutes": random.gamma(3, 9, size).round(3),
            "Refund": pick("10", "25.5", "$40", "1,200", "8"),
            "Score": pick(6, 7, 8, 9, 10, 99),
            "满意度": pick("满意", "一般", "不满意"),
        }
    )
    agents = pd.DataFrame(
        {
            "Agent": [f"A{number:02}" for number in range(1, 13)],
            "Office": ["Ghent", "Lille", "Bonn"] * 4,
            "Salary": [5200, 5200, *range(3000, 4000, 100)],
        }
    )
    skills = pd.DataFrame(
        {
            "Agent": [f"A{number:02}" for number in (*range(1, 15), 1, 2, 2, 5)],
            "Skill": ["hardware"] * 14 + ["network", "network", "firmware", "network"],
        }
    )
    return {"tickets": tickets, "agents": agents, "skills": skills}


@functools.cache
def shop():
    names = ("orders", "customers", "contacts")
    found = {name: pd.read_csv(PAIRS.with_name("traps") / f"{name}.csv") for name in names}
    return found | {"orders": found["orders"].astype({"ordered_at": "datetime64[us]"})}


@functools.cache
def films():
    """These have lists in cells, units, and several rows for each person."""
    random = np.random.default_rng(5)
    size = 120

    def pick(*values):
        return pd.Series([values[i] for i in random.choice(len(values), size)], dtype="str")

    genres = ("[Drama]", "[Drama, War]", "[Comedy, Drama]", "[Comedy]", "[War, Drama]", "[]")
    directors = ("Abe", "Bell", "Cruz", "Diaz", "Egan", "Fox", "Gray", "Hale", "Ito")
    table = pd.DataFrame(
        {
            "film_id": np.arange(size),
            "director_name": pick(*directors),
            "studio": pick("Acme", "Borealis", "Cobalt", "Dunmore"),
            "genres": pick(*genres),
            "languages": pick("en", "en|fr", "fr|de", "de|en|es", "es|fr"),
            "place": pick("Leeds, UK", "York, UK", "Lyon, France", "Nice, France"),
            "city": pick("St. Louis", "Denver"),
            "sponsor": pick("Coca-Cola", "Fizz"),
            "crew": pick("Alpha", "Four", "Bravo"),
            "account": pick("Income", "Expense", "Transfer"),
            "tagline": pick("See it twice", "At last", None),
            "fee": pick("900", "1,200", "75"),
            "released": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(size) * 2.3, "D"),
            "runtime_minutes": random.permutation(size) + 70,
            "gross_millions": random.uniform(5, 200, size).round(3),
            "budget": np.r_[np.nan, random.uniform(5, 90, size - 1)],
            "reel": random.uniform(12, 30, size),
            "delay": random.uniform(0, 40, size),
        }
    )
    table.loc[:9, "released"] = pd.Timestamp("2020-03-05")
    staff = pd.DataFrame(
        {
            "姓名": [f"员工{number}" for number in range(size)],
            "性别": pick("男", "女"),
            "部门": pick("研发", "市场", "财务", "人事", "法务", "采购", "客服", "物流"),
            "标签": pick("远程", "远程、兼职", "兼职、新人", "新人、远程"),
            "身高": random.uniform(150, 190, size),
            "工资（万元）": random.uniform(8, 40, size),
        }
    )
    posters = pd.DataFrame({"film_id": np.arange(size), "cost": random.uniform(1, 9, size)})
    return {"films": table, "员工": staff, "posters": posters}


def examples(batch):
    """Yields (kind, tables, question, code); sound code has no kind."""
    question = ""
    data = other_tables() if "held_out" in batch else shop() if "traps" in batch else tables()
    data = films() if batch == "films" else data
    text = (PAIRS / f"{batch}.txt").read_text(encoding="utf-8")
    for entry in filter(None, text.replace("\n  ", "\0").splitlines()):
        mark, body = entry[0], entry[2:].replace("\0", "\n")
        if mark == "?":
            question = body
        else:
            kind, code = body.split(" ", 1) if mark == "-" else (None, body)
            yield kind, data, question, as_code(code)


def as_code(text):
    is_query = text.startswith(("SELECT ", "WITH ", "FROM "))
    return f'result = duckdb.sql(r"""{text} """)' if is_query else text

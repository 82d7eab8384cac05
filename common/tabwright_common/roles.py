"""This module defines what a column's name says about its role."""

import re
from typing import Literal

Role = Literal["identifier", "amount", "count", "rate", "calendar", "year"]

# Each is searched for in the words of a name, joined by single spaces.
_NAMES: dict[Role, str] = {
    "identifier": r"(^| )(id|no|nr|key|code|sku|zip|postcode|phone|index|isbn|uuid|rank|lat|lon|lng"
    r"|latitude|longitude)$|^(id|unnamed) |(号|码|电话|手机|邮编|经度|纬度|排名)$",
    "amount": r"\b(amount|revenue|sales|profit|total|spend|cost|income|value|umsatz)\b"
    r"|额|收入|利润|成本|费用",
    "count": r"\b(quantity|qty|units|count|n|num|volume|clicks|visits|orders|students|respondents"
    r"|reviews|headcount|fte)\b|数量|销量|人数|次数|件数",
    "rate": r"\b(rate|ratio|share|percent|pct|price|avg|average|mean|per|unit)\b|%|率|比|均|单价",
    "calendar": r"^(month|quarter|week|weekday|day|hour|月|月份|季度|日)$",
    "year": r"(^| )(year|yr|jahr|season)$|(年|年份|年度)$",
}


def name_suggests(role: Role, name: object) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\x00-\x7f])(?=[A-Za-z])", " ", str(name))
    return bool(re.search(_NAMES[role], re.sub(r"[\s_.:#()/-]+", " ", spaced).lower().strip()))

"""This module defines what a column's name says about its role."""

import re
from typing import Literal

Role = Literal[
    "identifier",
    "amount",
    "count",
    "rate",
    "calendar",
    "year",
    "kind",
    "takings",
    "tally",
    "level",
    "outcome",
    "status",
    "running",
    "circumstance",
    "coordinate",
    "moment",
]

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
    # The rest only help to choose what a first look is about.
    "kind": r"(^| )(store|shop|branch|dept|department|region|zone|district|site|station|team|route"
    r"|position|pos|place|ranking|flight|origin|category|group|cluster|segment|channel|filiale|tienda|magasin)$"
    r"|^period$|(class|type|fips)$|[a-z] (num|number|ind|cd)$|(店|部门|区域|类型|类别|班级|渠道)$",
    "takings": r"\b(revenues?|sales|turnover|profit|gmv|charges|fares?|premiums?|umsatz|ventas"
    r"|ingresos|importe|ventes|montant|vendas|ricavi|omzet|выручка)\b"
    r"|销售额|营业额|营收|利润|売上|매출",
    "tally": r"^(no|number) of |\b(cases|deaths|votes|trips|passengers|population|downloads|anzahl"
    r"|menge|cantidad|quantité)\b|人口|客流|产量|人次",
    "level": r"\b(price|salary|wage|pay|balance|median|preis|precio|prix)\b|价|工资|薪|余额",
    "outcome": r"\b(target|label|outcome|result|prediction|score|delay|late|close|survived|died"
    r"|deaths|cases|attrition|churn(ed)?|default(ed)?|fraud|cancell?ed|returned|converted|passed)\b"
    r"|成绩|得分|总分|延误|收盘|流失|离职|违约|逾期|转化|退货",
    "status": r"(^| )(status|outcome|result)$|(状态|结果)$",
    "running": r"\b(cum|cumulative|running|ytd|to date)\b|累计",
    "circumstance": r"\b(age|years|se|sd|std|error|residual|min|max|lower|upper|prev|previous)\b"
    r"|(year|date|century|decade)$|年龄|工龄|误差|上期|上年",
    "coordinate": r"\b(lat|lon|lng|latitude|longitude|easting|northing)\b|^long$|经度|纬度|坐标",
    "moment": r"(?<!per )(?<!last )(?<!this )(?<!next )(?<!to )(year|date|century|decade)$"
    r"|^(year|date) |(年代|世纪|日期|年份)$",
}


def name_suggests(role: Role, name: object) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\x00-\x7f])(?=[A-Za-z])", " ", str(name))
    return bool(re.search(_NAMES[role], re.sub(r"[\s_.:#()/-]+", " ", spaced).lower().strip()))

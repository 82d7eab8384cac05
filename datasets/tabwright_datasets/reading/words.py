"""These words hint at what a row is. Arithmetic, formulas and shapes decide."""

import re

TOTAL_WORDS = (
    r"(?:grand |overall )?total(?:s|e|es|t| général| general)?|sum|summe|gesamt(?:summe|ergebnis)?|"
    r"insgesamt|zusammen|(?:eind)?totaal|summa?|suma|i alt|yhteensä|razem|ogółem|celkem|spolu|"
    r"összesen|(?:genel )?toplam|jumlah|tổng cộng|σύνολο|итого|всего|разом|всього|"
    r"[合总總総共累]\s*[计計]|計|总和|汇总|합계|총계"
)
SUBTOTAL_WORDS = r"sub-? ?totaa?l[es]?|sous-total|zwischensumme|小\s*[计計]|소계"
TOTAL = re.compile(rf"(?:{TOTAL_WORDS})\s*[:：]?", re.IGNORECASE)
ANY_TOTAL = re.compile(rf"\W*(?:{TOTAL_WORDS}|{SUBTOTAL_WORDS})[\W\d]*", re.IGNORECASE)
TOTAL_INSIDE = re.compile(
    rf"\b(?:{TOTAL_WORDS}|{SUBTOTAL_WORDS})\b|[合总總小]\s*[计計]|汇总|总[额数]\W*$", re.IGNORECASE
)
WHOLE = re.compile(r"(?:all|overall|world|both)\b|全[国國省市部年]", re.IGNORECASE)
# Recipes hold this text, so a change to it changes their fingerprints.
SUBTOTAL = r"(?i)\s*(?:.*(?:sub-? ?total|zwischensumme|小[计計]).*|.+ total|.+[合汇][计总])\s*"
MIDDLE_WORDS = (
    r"average|avg|mean|median|mittelwert|durchschnitt|moyenne|médiane|promedio|m[eé]dia|mediana|"
    r"gemiddelde?|среднее|медиана|평균"
)
MIDDLE = re.compile(rf"\b(?:{MIDDLE_WORDS})\b|平均|均值|中位数", re.IGNORECASE)
STATISTIC = re.compile(
    rf"(?:{MIDDLE_WORDS}|min(?:imum)?|max(?:imum)?|count|s\.?d|std(?:ev)?|"
    r"平均[值数]?|均值|中位数|最[大小]值)[.:：]?",
    re.IGNORECASE,
)
BALANCE = re.compile(
    r"\b(?:profit|loss|net|gross|margin|ebit(?:da)?|earnings|surplus|deficit|balance|result|"
    r"operating income|income before|résultat|resultado|gewinn|saldo|прибыль)\b|ergebnis|"
    r"利润|毛利|净|结余|余额|利益",
    re.IGNORECASE,
)
FOOTNOTE = re.compile(
    r"[*†‡©※\x1a]|#\s|\(?\d+ (?:rows?|records?)|\[\d\] |"
    r"(?:注[释意]?|备注|備註|说明|来源)(?![\u4e00-\u9fff])|(?:数据|资料)来源|制表|"
    r"(?:sources?|notes?|quelle|stand)\s*[:：]|"
    r"(?:generated|exported|printed|prepared|last updated|end of|copyright|page \d)\b",
    re.IGNORECASE,
)
CONTENTS = re.compile(
    r"(?:table of )?contents?|index|cover(?: ?(?:sheet|page))?|read ?me|about|inhalt\w*|sommaire|"
    r"[ií]ndice|inhoud\w*|содержание|目[录錄次]|封面",
    re.IGNORECASE,
)
RULED = re.compile(r"[-=_+|\s]*[-=_]{5,}[-=_+|\s]*")


def is_total_label(cell: str) -> bool:
    return ANY_TOTAL.fullmatch(cell) is not None

"""This module holds the words of dates in other languages, and their English forms."""

import functools
import re
from collections import defaultdict

from tabwright_common.words import MONTH_NAMES

NAMES = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "jänner feber mrz april maj juni juli augusti september oktober november desember",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari maret april mei juni juli agustus september oktober november desember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "janvier fevrier mrt avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marts aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada "
    "grudnia",
    "ledna února března dubna května června července srpna září října listopadu prosince",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
)
# Words that add nothing to the day, month and year beside them.
FILLERS = (
    "de del der den er º um à uhr г года р року r "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag "
    "lundi mardi mercredi jeudi vendredi samedi dimanche "
    "lunes martes miércoles jueves viernes sábado domingo"
)
WORD = r"[^\W\d_]+\.?"


@functools.cache
def _translations() -> dict[str, str]:
    """Give each name, and each start of one that fits a single month."""
    months = [name[:3] for name in MONTH_NAMES]
    starts, whole = defaultdict(set), {}
    for names in (*NAMES, " ".join(MONTH_NAMES).lower()):
        for name, month in zip(names.split(), months, strict=True):
            whole[name] = month
            for length in range(3, len(name)):
                starts[name[:length]].add(month)
    short = {start: found.pop() for start, found in starts.items() if len(found) == 1}
    return {**short, **whole, **dict.fromkeys(FILLERS.split(), "")}


def in_english(word: str) -> str | None:
    """Give `Mar` for a name of March, nothing for a filler, and None for any other word."""
    return _translations().get(word.lower().rstrip("."))


def names_a_day(cell: str) -> bool:
    if not re.fullmatch(r"\D{0,12}\d\d?\D{3,20}(?:\d\d){1,2}(?:\D.*)?", cell):
        return False
    words = [in_english(word) for word in re.findall(WORD, cell)]
    return None not in words and sum(map(bool, words)) == 1

"""This module defines the English and Chinese words for months, small numbers and scales."""

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
CHINESE_NUMBERS = (*"一二三四五六七八九十", "十一", "十二")
CHINESE_NUMBER = "十[一二]?|[一二三四五六七八九]"
# Powers of ten, with each word before the words that it contains.
SCALES = {"万亿": 12, "千万": 7, "百万": 6, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_NUMBERS = {
    word[:3].lower(): number
    for words in (MONTH_NAMES, CHINESE_NUMBERS)
    for number, word in enumerate(words, 1)
}


def number_of(word: str) -> int:
    """Give the number for digits, or for a match of `MONTH` or `CHINESE_NUMBER`."""
    return int(word) if word.isdigit() else _NUMBERS[word[:3].lower()]

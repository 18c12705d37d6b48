"""What the names of columns say about which of them are items."""

import re
from collections import defaultdict
from collections.abc import Sequence

_BACKGROUND = re.compile(
    r"(it|is_?|student_?)?(sex|gender|female|male|girl|boy|group|focal|grade|age|ethnicity|race|minority|language|"
    r"country|region|school|class|cohort|wave|year|form|booklet|treatment|condition|ell|iep|total|score|weights?|id|"
    r"major|education|semester|attempt|status|progress|finished|total.?score)(/\d+[.,]\d+)?",
    re.IGNORECASE,
)
_SUBSCORE = re.compile(r"(part|section|sub.?(score|scale|test|total)|scale|total|sum|mean|domain)[ _.]?\w{1,2}", re.I)
_WORDS = re.compile(r"[^\W\d]{3,}( [^\W\d]+)*")
_NUMBER = re.compile(r"\d+")


def is_background(name: str) -> bool:
    return bool(_BACKGROUND.fullmatch(name))


def is_subscore(name: str) -> bool:
    return bool(_SUBSCORE.fullmatch(name))


def is_words(name: str) -> bool:
    """Whether a name has no number, as `urban` among Q1, Q2, ..."""
    return bool(_WORDS.fullmatch(name))


def stem(name: str) -> str | None:
    """The letters before the number in a name such as Item12 or M031346A."""
    return match[1].casefold() if (match := re.match(r"(\D*)\d", name)) else None


def pattern(name: str) -> str | None:
    """What numbered names of one kind share: `q#` for Q3 and q10b, and `q#_time` for Q3_time."""
    if not _NUMBER.search(name):
        return None
    return re.sub(r"#[a-z]{1,2}$", "#", _NUMBER.sub("#", name.casefold()))


def natural_order(name: str) -> str:
    """A key by which Q2 sorts before Q10."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.casefold())


def parallel_sets(names: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """Pairs of sets of columns that are named after the same questions, as Q1, Q2, ... and Q1_raw, Q2_raw, ..."""
    sets: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
    for name in names:
        if numbers := tuple(_NUMBER.findall(name)):
            sets[_NUMBER.sub("#", name.casefold())][numbers] = name
    forms = [form for form in sets if len(sets[form]) > 1]
    pairs = []
    for at, first in enumerate(forms):
        for second in forms[at + 1 :]:
            shared = sets[first].keys() & sets[second].keys()
            if len(shared) > 1 and _name_one_question(first, second):
                pairs.append((list(sets[first].values()), list(sets[second].values())))
    return pairs


def _name_one_question(first: str, second: str) -> bool:
    """Whether two forms, such as `q#` and `raw_q#`, differ by a word that is added to the question's name."""
    cores = [re.search(r"[^\W\d_]*[ .]*#", form) for form in (first, second)]
    return cores[0] is not None and cores[1] is not None and cores[0][0] == cores[1][0]


def extends(name: str, other: str) -> bool:
    """Whether one name is the other with a word added. A letter, as in Q1b, names a part of a question instead."""
    short, long = sorted((_NUMBER.sub("#", text.casefold()) for text in (name, other)), key=len)
    return short in long and sum(map(str.isalpha, long.replace(short, "", 1))) > 2

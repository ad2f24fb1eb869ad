"""Whether a text is in English, the only language that the local judge reads."""

import re
import unicodedata


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _words(
    "the of and to is are was were that this it you your for with not be have has what which who how why "
    "can cannot from they there would should does by or but if at"
)
# Short, common words of other languages in Latin letters, none of them common in English.
_FOREIGN = _words(
    "el la los las un una es está que qué de del y en por para con se su sus más muy como cómo cuál puede "
    "le les des du une est et je vous nous il elle pas ne qui dans sur avec au aux ce cette sont quel "
    "der das den dem ein eine einen ist sind und nicht ich sie wir mit zu auf für von kann keine wie dass "
    "os um uma não é em com você da dos são qual di che non sono della per gli più "
    "het een van niet ik zijn dat voor och att är inte det på og er ikke jeg ett "
    "nie się jest że na jak je se ve bir bu için değil yang dan tidak ini itu adalah apa "
    "là của và không có ja ei ole és az nem egy și este nu"
)
_WORD = re.compile(r"[^\W\d_]+")
# A Chinese, Japanese or Korean character says about as much as three letters.
_WIDE_WEIGHT = 3
_MOST_OTHER_SCRIPT = 0.3


def is_english(text: str) -> bool:
    """Names, numbers, code and a few foreign words pass. It takes signs of another language to fail."""
    words = _WORD.findall(text)
    if not text.isascii() and _in_another_script("".join(words)):
        return False
    english = sum(word.lower() in _ENGLISH for word in words)
    common = [word for word in words if word.islower()]  # capitals mark names, which may be from anywhere
    foreign = {word for word in common if word in _FOREIGN or (len(word) > 2 and not word.isascii())}
    prose = any(len(word) > 3 for word in common)
    return not (prose and len(foreign) >= 2 and len(foreign) > english)


def _in_another_script(letters: str) -> bool:
    other = [each for each in letters if not each.isascii() and "LATIN" not in unicodedata.name(each, "")]
    weight = sum(_WIDE_WEIGHT if unicodedata.east_asian_width(each) == "W" else 1 for each in other)
    # A lone symbol, such as π, is not a language.
    return weight > 2 and weight > _MOST_OTHER_SCRIPT * (len(letters) - len(other) + weight)

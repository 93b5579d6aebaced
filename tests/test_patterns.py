"""What holds for every regular expression of the package."""

import re
from pathlib import Path

import threadnote


def test_no_group_has_a_possessive_quantifier():
    # Python before 3.11.5, such as Debian 12's, matches those wrongly. An atomic group is sound.
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{++[\d,]++\}++)\+")
    sources = Path(threadnote.__file__).parent.rglob("*.py")
    assert [it.name for it in sources if possessive.search(it.read_text("utf-8"))] == []

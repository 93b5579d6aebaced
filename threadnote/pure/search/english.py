"""What we know about English: stems, stop words and irregular forms."""

from functools import lru_cache

import Stemmer

# With its own cache off, the stemmer keeps nothing between calls, and it holds the GIL.
without_suffix = Stemmer.Stemmer("english", 0).stemWord

# Words that say little about a subject. They are indexed, but only searched for when a query has
# nothing else. Changing this list changes the index.
STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and any anything are aren't as at be because
    been before being below between both but by can can't cannot could couldn't did didn't do does
    doesn't doing don't during each either else ever for from further had hadn't has hasn't have
    haven't having he her here hers herself him himself his how i if in into is isn't it its itself
    just kind let likely many may me might more most much must my myself no nor not of on once only
    or other our ours ourselves over own please really same shall she should shouldn't so some
    something such than that the their theirs them themselves then there these they this those
    through to too under until up upon us very was wasn't we were weren't what when where whether
    which while who whom whose why will with won't would wouldn't yet you your yours yourself
    """.split()  # noqa: SIM905
)

# Forms that a suffix stemmer cannot reach: a question says "buy" where its answer says "bought".
IRREGULAR_FORMS = {
    forms[0]: forms[1:]
    for forms in (
        entry.split("/")
        for entry in """
        become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
        catch/caught child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven
        eat/ate/eaten fall/fell/fallen feel/felt find/found fly/flew/flown forget/forgot/forgotten
        freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown
        hang/hung hear/heard hide/hid/hidden hold/held index/indices keep/kept know/knew/known
        lose/lost make/made man/men mean/meant meet/met pay/paid person/people ride/rode/ridden
        run/ran say/said see/saw/seen sell/sold send/sent show/shown sing/sang/sung sleep/slept
        speak/spoke/spoken spend/spent steal/stole/stolen swim/swam take/took/taken teach/taught
        tell/told think/thought throw/threw/thrown understand/understood wear/wore/worn win/won
        woman/women write/wrote/written
        """.split()  # noqa: SIM905
    )
}
IRREGULAR = {form: base for base, forms in IRREGULAR_FORMS.items() for form in forms}

# A note that says when something happened nearly always has one of these.
TIME_WORDS = (
    *("yesterday", "today", "tonight", "tomorrow", "ago", "last", "next", "recently"),
    *("weekend", "week", "month", "year"),
    *("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
)


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """A word's stem. Paths and identifiers are kept whole: db/migrate is not db/migrations."""
    return str(without_suffix(IRREGULAR.get(word, word))) if word.isalpha() else word

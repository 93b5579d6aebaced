"""Every weight in the ranking. One configuration serves all data; benchmarks vary it to ablate."""

from attrs import frozen


@frozen(kw_only=True)
class Tuning:
    """A gain is a share of a note's score, unless said otherwise. Zero turns a signal off."""

    k1: float = 0.8
    b: float = 0.6
    # The power of a word's IDF. Above 1, one rare identifier outweighs several common words.
    rarity: float = 1.4
    # What a word counts for when it took a one-letter correction to find it.
    corrected: float = 0.7

    # The share of the score that meaning decides. It is less where a vector has little to go on:
    # for a turn of a conversation, and for a query of bare keywords.
    meaning: float = 0.8
    meaning_of_fragments: float = 0.46
    # A report, such as an error or a bug's title, is in the same words as the note that it needs.
    meaning_of_reports: float = 0.5
    # Beside meaning, a question's words count in full only from this score.
    convincing_words: float = 0.8

    # How much of a word's score reaches a turn from the one so many places before it. Two back is
    # usually the same speaker, and the turn after a question usually answers it.
    neighbours: tuple[tuple[int, float], ...] = ((1, 0.5), (2, 0.7), (-1, 0.4), (-2, 0.3))
    after_question: float = 0.9
    neighbours_meaning: float = 0.4
    session: float = 0.5

    speaker: float = 0.45
    opens_session: float = 0.15
    only_asks: float = 0.15
    date: float = 0.7
    tells_when: float = 0.5

    # A written note comes first if it scores this share of the best seeded text, which then gets
    # at most `seeded_behind` of the note's score.
    written_leads: float = 0.6
    seeded_behind: float = 0.7

    files: float = 0.5
    exact: float = 0.25
    phrase: float = 0.1
    opening: float = 0.1
    heading: float = 0.2
    section: float = 0.6


TUNING = Tuning()

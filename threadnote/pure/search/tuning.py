"""Every weight in the ranking. One configuration serves all data; benchmarks vary it to ablate."""

from attrs import frozen


@frozen(kw_only=True)
class Tuning:
    """The weights of the ranking signals.

    A gain is a share of a note's score, unless said otherwise. Zero turns a signal off.
    """

    k1: float = 0.8
    b: float = 0.6
    # The power of a word's IDF. Above 1, one rare identifier outweighs several common words.
    rarity: float = 1.4
    # The weight of a word that matched only after a one-letter correction.
    corrected: float = 0.7

    # The share of the score that meaning decides. It is less where a vector has little to go on:
    # for a turn of a conversation, and for a query of bare keywords.
    meaning: float = 0.8
    meaning_of_fragments: float = 0.46
    # The share for a query that is not a question, such as an error or a bug's title. Such a query
    # tends to use the same words as the note that it needs.
    meaning_of_reports: float = 0.5
    # In a hybrid search for a question, word scores below this value are discounted.
    convincing_words: float = 0.8

    # Pairs of a distance and a share: a turn gets that share of a word's score from the turn that
    # many places before it. Two back is usually the same speaker, and the turn after a question
    # usually answers it.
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

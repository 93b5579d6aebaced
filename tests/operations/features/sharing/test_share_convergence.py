"""Whatever three people do, in whatever order, their homes end up saying the same."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import threadnote
from tests.support.teams import FOLDER, Remote, memory_file
from threadnote import ThreadnoteError

people = st.integers(0, 2)
topics = st.sampled_from(["cart", "tax"])
choices = st.sampled_from([{"take": "local"}, {"take": "shared"}, {"merged_content": "merged"}])


class Team(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.remote = Remote(folder)
        self.homes = [self.stack.enter_context(threadnote.open_sync(folder / n)) for n in "abc"]
        self.written = []

    @initialize()
    def begin_with_one_shared_note(self):
        self.remote.edit({f"{FOLDER}/cart.md": memory_file("first", topic="cart")})
        for home in self.homes:
            home.share_init(self.remote.url)

    def shared(self, home):
        notes = home.list(limit=1000).memories
        return {
            note.uri.partition("/default/")[2]: note for note in notes if "/shared/" in note.uri
        }

    def write(self, home, **where):
        text = f"text {len(self.written)}"
        note = home.remember(text, **where)
        self.written.append((home, note.id, text))
        return note

    @rule(who=people, topic=topics, push=st.booleans())
    def publish(self, who, topic, push):
        note = self.write(self.homes[who], project="shop", topic=topic)
        try:
            self.homes[who].share_publish(note.id, push=push)
        except ThreadnoteError as error:
            assert error.failure.code == "path_taken"

    @rule(who=people, topic=topics, then_sync=st.booleans())
    def edit(self, who, topic, then_sync):
        if note := self.shared(self.homes[who]).get(f"{FOLDER}/{topic}.md"):
            self.write(self.homes[who], replace=note.id)
            if then_sync:
                self.sync(who)

    @rule(topic=topics)
    def everyone_edits(self, topic):
        for who in range(3):
            self.edit(who, topic, then_sync=False)

    @rule(who=people, topic=topics)
    def unpublish(self, who, topic):
        if note := self.shared(self.homes[who]).get(f"{FOLDER}/{topic}.md"):
            try:
                self.homes[who].share_unpublish(note.id)
            except ThreadnoteError as error:
                assert error.failure.code == "conflict_open"

    @rule(topic=topics, delete=st.booleans())
    def edit_by_hand(self, topic, delete):
        path = f"{FOLDER}/{topic}.md"
        text = memory_file(f"by hand {self.remote.commits()}", topic=topic)
        self.remote.edit({path: None if delete and path in self.remote.files() else text})

    @rule(who=people)
    def sync(self, who):
        assert self.homes[who].share_sync().ok

    @rule(who=people, choice=choices)
    def resolve(self, who, choice):
        for conflict in self.homes[who].share_conflicts().conflicts:
            self.homes[who].share_conflict_resolve(conflict.id, push=False, **choice)

    @invariant()
    def no_text_is_lost_by_its_writer(self):
        for home, note_id, text in self.written:
            assert text in [each.text for each in home.history(note_id).revisions]

    def teardown(self):
        with self.stack:
            for who, take in enumerate(["local", "shared", "local"]):
                self.sync(who)
                self.resolve(who, {"take": take})
                self.sync(who)
            files = {path: self.remote.read(path) for path in self.remote.files()}
            team = {path: file.partition("\n\n")[2] for path, file in files.items()}
            commits = self.remote.commits()
            for who, home in enumerate(self.homes):
                self.sync(who)
                assert {path: note.excerpt for path, note in self.shared(home).items()} == team
                [status] = home.share_status().teams
                assert (status.unsent, status.conflicts, status.notes) == ((), (), len(team))
            assert self.remote.commits() == commits


TestConvergence = Team.TestCase
# Shrinking would replay hundreds of runs of real git.
TestConvergence.settings = settings(
    max_examples=settings().max_examples // 5, stateful_step_count=14, phases=[Phase.generate]
)

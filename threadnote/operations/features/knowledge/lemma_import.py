"""Writing Lemma's rows into the store, within one transaction."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
from typing import Literal, Self, TypeAlias, TypeVar, get_args

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.knowledge import guide_records, session_records, suggestions
from threadnote.operations.features.knowledge.settings import Configure, configured
from threadnote.operations.notes import links as records
from threadnote.operations.notes.standings import SETTINGS, put_standing, settings_in
from threadnote.operations.notes.write import write_draft
from threadnote.operations.project_names import project_of
from threadnote.pure.decoding import decode
from threadnote.pure.encoding import to_json
from threadnote.pure.knowledge import lemma_records
from threadnote.pure.knowledge.guides import Guide, GuideNote, GuideRole, absorbed, guide_name
from threadnote.pure.knowledge.lemma_rows import Row, Unusable, settings_of
from threadnote.pure.knowledge.sessions import NoteRole
from threadnote.pure.knowledge.upkeep import Answer, Suggestion
from threadnote.pure.links.links import Link, LinkType, Origin
from threadnote.pure.loosening import loosen
from threadnote.pure.memory.draft import tidy_name, vet
from threadnote.pure.outcome import Failure
from threadnote.pure.scrubbing import scrub
from threadnote.pure.setup.reports import LeftBehind, Tally
from threadnote.pure.shape import fields_of

T = TypeVar("T")
Fate: TypeAlias = Literal["new", "updated", "known"]

# Each item as it was last imported, so that importing again does not undo local changes: a hash of
# the item and, for a guide, also its counts.
_LAST_IMPORTED = Collection("knowledge.from_lemma", str)

_KINDS = ("notes", "relations", "guides", "sessions", "attempts", "suggestions", "settings")
_BUILT_IN = "seed_"
_MOST_ASSOCIATIONS = 20


class LemmaImport:
    """One run of the import. A row that cannot be imported is listed in `errors` and skipped."""

    def __init__(self, env: Env, tx: Transaction, tables: Mapping[str, Sequence[Row]]) -> None:
        self._env, self._tx, self._tables, self._now = env, tx, tables, env.time.now()
        self._fates: Counter[tuple[str, Fate]] = Counter()
        self._seen: dict[tuple[str, str], str] = {}
        self._children: dict[str, defaultdict[str, list[Row]]] = {}
        # Maps Lemma's row numbers and public ids to our note ids.
        self._ids: dict[str, str] = {}
        self._guide_names = {x.text("id"): x.text("guide") or "" for x in tables.get("guides", ())}
        self.errors: list[LeftBehind] = []
        self.redacted: dict[str, None] = {}
        self.remarks: list[str] = []

    def run(self) -> Self:
        steps: list[tuple[str, Callable[[Row], None]]] = [
            ("memories", self._note),
            ("fragments_archive", self._archived_note),
            ("relations", self._relation),
            ("guides", self._guide),
            ("memories", self._ties_of_note),
            ("sessions", self._session),
            ("virtual_sessions", lambda row: self._session(row, virtual=True)),
            ("session_attempts", self._attempt),
            ("improvement_suggestions", self._suggestion),
            ("config", self._settings),
        ]
        for table, step in steps:
            for row in self._tables.get(table, ()):
                try:
                    step(row)
                except Unusable as fault:
                    row.faults[:] = [f"{fault}, and was left behind"]
        for row in (row for rows in self._tables.values() for row in rows if row.faults):
            self.errors.append(self._clean(LeftBehind(row.place, "; ".join(sorted({*row.faults})))))
        if any(note_id.startswith(_BUILT_IN) for note_id in self._ids.values()):
            self.remarks.append("Lemma's built-in fragments stay behind; the toolset has its own.")
        if self._fates["notes", "new"]:
            self.remarks.append("To find contradictions, run: threadnote conflicts scan")
        return self

    def tallies(self) -> tuple[Tally, ...]:
        fates = self._fates
        return tuple(
            Tally(what=x, new=fates[x, "new"], updated=fates[x, "updated"], known=fates[x, "known"])
            for x in _KINDS
        )

    def _clean(self, value: T) -> T:
        clean, kinds = scrub(value)
        self.redacted.update(dict.fromkeys(kinds))
        return clean

    def _fate(self, kind: str, key: str, content: object) -> Fate:
        """Classify an item as new, updated or already imported, and record and count the result."""
        digest = blake2b(to_json(content).encode(), digest_size=16).hexdigest()
        if (kind, key) in self._seen:
            return "known"
        self._seen[kind, key] = digest
        last = self._tx.records.get(_LAST_IMPORTED, f"{kind}\t{key}")
        fate: Fate = "new" if last is None else "known" if last == digest else "updated"
        self._fates[kind, fate] += 1
        if fate != "known":
            self._tx.records.put(_LAST_IMPORTED, f"{kind}\t{key}", digest)
        return fate

    def _rows(self, table: str, column: str, parent: Row) -> list[Row]:
        if table not in self._children:
            self._children[table] = defaultdict(list)
            for row in self._tables.get(table, ()):
                self._children[table][row.text(column) or ""].append(row)
        return self._children[table].get(parent.text("id") or "\0", [])

    def _stored_ids(self, theirs: Sequence[str | None]) -> list[str]:
        """Translate Lemma's ids to ours, leaving out those whose note is not in the store."""
        ours = [self._ids[each] for each in theirs if each in self._ids]
        present = self._tx.notes.get_many(ours)
        return [each for each in ours if each in present]

    def _project(self, name: str | None) -> str | None:
        return name and project_of(self._tx, name, None)

    def _archived_note(self, row: Row) -> None:
        # An archived row is numbered in a different table, so its id is prefixed. A restored
        # fragment is in both tables, and is imported only once.
        if lemma_records.note_id(row) not in self._ids:
            fields = {**row.fields, "id": f"archived {row.text('id')}"}
            self._note(
                evolve(row, fields={**fields, "archived_at": row.text("archived_at") or "?"})
            )

    def _note(self, row: Row) -> None:
        note_id = lemma_records.note_id(row)
        if ("notes", note_id) in self._seen:
            if not row.place.endswith(note_id) and self._tables.get("schema_version"):
                return
            raise Unusable(f"repeats the id {note_id}")
        names = (row.text("id") or note_id, row.text("legacy_id") or note_id, note_id)
        self._ids.update(dict.fromkeys(names, note_id))
        if note_id.startswith(_BUILT_IN):
            return
        history = self._rows("fragment_history", "memory_id", row)
        evidence = self._rows("memory_evidence", "memory_id", row)
        versions = []
        for draft in lemma_records.drafts_of(row, history, evidence, self._now):
            vetted = vet(evolve(draft, project=self._project(draft.project)))
            if isinstance(vetted, Failure):
                raise Unusable(vetted.failure().message)
            versions.append(vetted.unwrap())
            self.redacted.update(dict.fromkeys(versions[-1].redacted))
        feedback = self._rows("feedback_log", "memory_id", row)
        standing = self._clean(lemma_records.standing_of(row, feedback, self._now))
        last = versions[-1].draft
        content = [last.text, last.title, last.description, last.type, last.status]
        fate = self._fate("notes", note_id, [*content, row.text("project")])
        is_here = self._tx.notes.get(note_id) is not None
        if fate == "known" or (fate == "updated" and not is_here):
            return
        for version in versions[-1:] if is_here else versions:
            note = write_draft(self._env, self._tx, version, bulk=True).unwrap().note
        if not is_here:
            put_standing(self._tx, note, standing)

    def _relation(self, row: Row) -> None:
        self._relate(row, row.text("source_id"), row.text("target_id"))

    def _relate(self, row: Row, source: str | None, target: str | None) -> None:
        kind: LinkType | Literal["superseded_by"] | None
        kind = row.choice("type", (*get_args(LinkType), "superseded_by"))
        if missing := [each for each in (source, target) if each not in self._ids]:
            row.faults.append(f"a relation names the fragment {missing[0]}, which is not there")
        elif kind == "superseded_by":
            self._link(row, target, source, "supersedes")
        elif kind:
            self._link(row, source, target, kind)

    def _link(
        self,
        row: Row,
        source: str | None,
        target: str | None,
        kind: LinkType = "related_to",
        origin: Origin = "stated",
    ) -> None:
        if len(ends := self._stored_ids([source, target])) < 2 or ends[0] == ends[1]:
            return
        comment = (row.text("note") or "").removeprefix("Auto-reverse of:").strip()
        link = Link(
            source=ends[0],
            target=ends[1],
            type=kind,
            origin="topic" if comment.startswith("Auto-linked") else origin,
            comment=self._clean(comment) or None,
            at=row.time("created_at") or row.time("created") or self._now,
        )
        if self._fate("relations", link.key, kind) != "known":
            notes = self._tx.notes.get_many(ends)
            records.state_link(self._tx, link, notes[ends[0]], notes[ends[1]])

    def _ties_of_note(self, row: Row) -> None:
        own = lemma_records.note_id(row)
        if not self._stored_ids([own]):
            return
        for relation in row.rows("relations"):
            self._relate(relation, own, relation.text("id"))
        self._link(row, own, row.text("parent_id"))
        for other in row.texts("associated_with")[:_MOST_ASSOCIATIONS]:
            self._link(row, own, other, origin="read_together")
        for name in row.texts("related_guides"):
            self._tie(guide_name(name), "related", [own])

    def _tie(self, name: str, role: GuideRole, theirs: Sequence[str | None]) -> None:
        """Link notes to a guide in the given role.

        A learning that equals a source note's text is moved from the guide to the link, so that
        forgetting the note erases it.
        """
        for note in self._tx.notes.get_many(self._stored_ids(theirs)).values():
            if (guide := self._tx.records.get(guide_records.GUIDES, name)) is None:
                return
            own = tuple(each for each in guide.learnings if each != note.text.strip())
            quoted = role == "source" and own != guide.learnings
            if quoted:
                guide_records.put_guide(self._tx, evolve(guide, learnings=own))
            learning = note.text.strip() if quoted else None
            guide_records.tie(
                self._tx, GuideNote(guide=name, note=note.id, role=role, learning=learning)
            )

    def _guide(self, row: Row) -> None:
        contexts = self._rows("guide_contexts", "guide_id", row)
        learnings = self._rows("guide_learnings", "guide_id", row)
        guide = self._clean(lemma_records.guide_of(row, contexts, learnings, self._now))
        fate = self._fate("guides", guide.name, [repr(row.fields), *guide.learnings])
        ours = self._tx.records.get(guide_records.GUIDES, guide.name)
        if fate == "known" or (fate == "updated" and not ours):
            return
        key = f"guide counts\t{guide.name}"
        last = [*map(int, (self._tx.records.get(_LAST_IMPORTED, key) or "").split())]
        # The highest counts are kept, or importing two homes in turn would add the same uses again.
        highest = map(max, _counts_of(guide), last) if last else _counts_of(guide)
        self._tx.records.put(_LAST_IMPORTED, key, " ".join(map(str, highest)))
        if ours and fate == "updated":
            # Both guides include the last import's counts. If those were not stored, ours stand in.
            guide = _counted_since(guide, last or _counts_of(ours))
        if ours and guide.description not in ours.description:
            ours = evolve(ours, description=f"{ours.description}\n\n{guide.description}".strip())
        guide_records.put_guide(self._tx, absorbed(ours, [guide]) if ours else guide)
        self._tie(guide.name, "source", row.texts("source_memories"))
        self._tie(guide.name, "validated_by", row.texts("validated_by"))
        for link in self._rows("guide_memory_links", "guide_id", row):
            if role := link.choice("link_type", get_args(GuideRole)):
                self._tie(guide.name, role, [link.text("memory_id")])

    def _session(self, row: Row, *, virtual: bool = False) -> None:
        usage = self._rows("session_guide_usage", "session_id", row)
        guides = [guide_name(self._guide_names.get(each.text("guide_id"), "")) for each in usage]
        session = self._clean(lemma_records.session_of(row, guides, self._now, virtual=virtual))
        attempts = len(self._rows("session_attempts", "session_id", row) or row.rows("attempts"))
        session = evolve(session, project=self._project(session.project), attempts=attempts)
        if self._fate("sessions", session.id, repr(row.fields)) != "known":
            session_records.put_session(self._tx, session)
            session_records.touch(
                self._tx, session.id, "read", self._stored_ids(row.texts("memories_read"))
            )
            created = self._stored_ids(row.texts("memories_created"))
            session_records.touch(self._tx, session.id, "created", created)
            for link in self._rows("session_memory_links", "session_id", row):
                if role := link.choice("interaction_type", get_args(NoteRole)):
                    session_records.touch(
                        self._tx, session.id, role, self._stored_ids([link.text("memory_id")])
                    )
        for number, attempt in enumerate(row.rows("attempts"), 1):
            fields = {"seq": number, **attempt.fields, "session_id": session.id}
            try:
                self._attempt(evolve(attempt, fields=fields))
            except Unusable as fault:
                row.faults.append(f"attempt {number} {fault}, and was left behind")

    def _attempt(self, row: Row) -> None:
        session = session_records.get_session(self._tx, tidy_name(row.required("session_id")))
        if session is None:
            raise Unusable("is of a session that is not there")
        note = next(iter(self._stored_ids([row.text("related_memory_id")])), None)
        attempt = self._clean(lemma_records.attempt_of(row, session, note))
        if self._fate("attempts", attempt.id, attempt.lesson) != "known":
            session_records.put_attempt(self._tx, attempt)

    def _suggestion(self, row: Row) -> None:
        session = session_records.get_session(self._tx, tidy_name(row.text("session_id") or ""))
        suggestion = Suggestion(
            id=row.count("id"),
            kind="session",
            priority="medium",
            message=self._clean(row.required("suggestion")),
            session=session.id if session else None,
            project=session.project if session else None,
            status=row.choice("status", get_args(Answer)) or "offered",
        )
        if self._fate("suggestions", str(suggestion.id), suggestion.status) != "known":
            place = suggestions.PENDING if suggestion.status == "offered" else suggestions.ANSWERED
            suggestions.file_under(self._tx, place, suggestion, row.time("created_at") or self._now)

    def _settings(self, row: Row) -> None:
        shapes = {each.name: each.shape for each in fields_of(Configure)}
        for theirs, ours, value in settings_of(row.fields):
            change = decode(Configure, {ours: loosen(shapes[ours], value)})
            if isinstance(change, Failure):
                row.faults.append(f"{theirs} was left out ({change.failure().message})")
            elif self._fate("settings", ours, value) != "known":
                self._tx.records.put(
                    SETTINGS, "", configured(settings_in(self._tx), change.unwrap())
                )
        if isinstance(eviction := row.fields.get("eviction"), dict) and eviction.get("enabled"):
            self.remarks.append("Nothing is evicted here; stale notes are suggested for archiving.")


def _counts_of(guide: Guide) -> list[int]:
    return [guide.uses, guide.successes, guide.failures]


def _counted_since(guide: Guide, earlier: Sequence[int]) -> Guide:
    """The guide, with only what each of its counts has gained."""
    pairs = zip(_counts_of(guide), earlier, strict=True)
    uses, successes, failures = (max(now - then, 0) for now, then in pairs)
    return evolve(guide, uses=uses, successes=successes, failures=failures)

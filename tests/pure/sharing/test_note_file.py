from datetime import UTC, datetime

import pytest
from attrs import evolve
from hypothesis import assume, given
from hypothesis import strategies as st

from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Success
from threadnote.pure.sharing.content import content_of, with_content
from threadnote.pure.sharing.leaks import Screen
from threadnote.pure.sharing.note_file import read_note_file, write_note_file

PATH = "durable/projects/general/a.md"
NOW = datetime(2026, 1, 1, tzinfo=UTC)
NOTE = Note(id="tn_1", uri="u", text="Text", title="Text", created_at=NOW, updated_at=NOW)
SCREEN = Screen(home="/srv/ann")


@given(st.text(min_size=1))
def test_a_file_that_was_read_is_written_and_read_the_same(text):
    first = read_note_file(PATH, f"MEMORY\nowner: ops\n\n{text}".encode())
    assume(isinstance(first, Success))
    note = with_content(NOTE, first.unwrap().content)
    again = read_note_file(PATH, write_note_file(note, SCREEN).unwrap().encode())
    assert again.unwrap().content == content_of(note)


@pytest.mark.parametrize(
    "change", [{"text": "sk-ant-" + "api03-" + "Ab1" * 20}, {"extra": {"password": "hunter2-Xy9"}}]
)
def test_a_secret_that_reached_the_store_goes_no_further(change):
    assert write_note_file(evolve(NOTE, **change), SCREEN).failure().code == "secret_found"


def test_private_headers_stay_home():
    extra = {"evidence": "/home/ann/log", "Relation": "related_to x", "owner": "ops"}
    file = write_note_file(evolve(NOTE, extra=extra), SCREEN).unwrap()
    assert "owner: ops" in file and "evidence" not in file and "related_to" not in file


def test_a_home_path_that_the_team_already_has_does_not_block():
    note = evolve(NOTE, text="The route is /home/feed now")
    assert write_note_file(note, SCREEN).failure().path == "/home/feed"
    assert write_note_file(note, SCREEN, replacing="The route is /home/feed").unwrap()


def test_a_bad_citation_does_not_cost_the_note():
    cites = ['{"path":"../x"}', '{"path":"a.py","later":1,"code":"x"}', '{"path": broken']
    file = "MEMORY\n" + "".join(f"cites: {each}\n" for each in cites) + "\nText"
    [citation] = read_note_file(PATH, file.encode()).unwrap().content.cites
    assert (citation.path, citation.code) == ("a.py", None)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("at file:///Users/ann/a.txt", ["file:///Users/ann/a.txt"]),
        ("HOME=/home/ann, (`/root/.ssh`)", ["/home/ann", "/root/.ssh"]),
        (r"c:\users\ann\x and /mnt/c/Users/ann", [r"c:\users\ann\x", "/mnt/c/Users/ann"]),
        ("/srv/ann/x but not /srv/anna", ["/srv/ann/x"]),
        ("https://x.org:80/home/a src/home/b.ts ~/c /home/ ${ROOT}/home/d", []),
    ],
)
def test_home_paths(text, found):
    assert SCREEN.home_paths(text) == found

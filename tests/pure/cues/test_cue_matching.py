"""Commands, paths and errors, as agents really type and meet them, against cues."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.cues.commands import named_files, only_looks, starts_as
from threadnote.pure.cues.derive import derived_cues
from threadnote.pure.cues.index import cues_of, index_of, matching
from threadnote.pure.cues.shell import commands_in
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.revision import created


def runs(line, cue):
    return any(starts_as(command, cue.split()) for command in commands_in(line))


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "cd web && git push origin main",
        "make test; git push || echo failed",
        "GIT_TRACE=1 git push 2>&1 | tail -3",
        'G=git; $G push "$REMOTE"',
        "git -C web push",
        "git --no-pager push",
        "sudo -E /usr/bin/git push",
        "timeout 60 git push",
        "bash -lc 'cd web && git push'",
        "(cd web; git push)",
        'echo "$(git push)"',
        "if true; then git push; fi",
        "for it in a b; do git push $it; done",
        "git \\\n  push",
        "git add .\r\ngit push\r\n",
        "git commit -F - <<'EOF'\nA message\nEOF\ngit push",
    ],
)
def test_a_command_is_found_wherever_a_shell_would_run_it(line):
    assert runs(line, "git push")


@pytest.mark.parametrize(
    "line",
    [
        "echo git push",
        "git commit -m 'do not git push'",
        "git stash push",
        "git pushy",
        "rg 'git push' docs",
        "ls # git push",
        "cat > todo <<EOF\ngit push\nEOF",
        "echo '$(git push)'",
    ],
)
def test_a_command_that_is_only_mentioned_is_not(line):
    assert not runs(line, "git push")


@pytest.mark.parametrize(
    ("line", "cue", "expected"),
    [
        (".venv/bin/python3.12 -m pytest -q", "pytest", True),
        ("uv run pytest --cov=shop", "pytest --cov", True),
        ("coverage run --source shop -m pytest", "pytest", True),
        ("uv run --with rich --group dev pytest", "pytest", True),
        ("uv --project api run pytest", "pytest", True),
        ("uv run --with pytest ruff", "pytest", False),
        ("python -W error -u -m pytest", "pytest", True),
        ("python tool.py -m pytest", "pytest", False),
        ("sudo -u postgres psql", "psql", True),
        ("command -v psql", "psql", False),
        ("pytest -q", "pytest --cov", False),
        ("cd scripts && ./release", "scripts/release", True),
        ("other/release", "scripts/release", False),
        ("npm install left-pad@2", "npm install left-pad", True),
        ("npm run test:unit", "npm run test", False),
        ("rm -fr build", "rm -rf", True),
    ],
)
def test_programs_and_arguments_in_their_other_spellings(line, cue, expected):
    assert runs(line, cue) is expected


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("cd src && cat a.py b.py", ["src/a.py", "src/b.py"]),
        ("sed -n '1,80p' src/a.py", ["src/a.py"]),
        ("sed -i -e s/a/b/ src/*.py", ["src/*.py"]),
        ("rg -n docs src/db", ["src/db"]),
        ("F=src/a.py; head $F", ["src/a.py"]),
        ("for f in a.py b.py; do cat $f; done", ["a.py", "b.py"]),
        ('cd src && cat "$PWD/a.py"', ["src/a.py"]),
        ("cd src; make; cd -; cat a.py", ["a.py"]),
        ("pushd src; make; popd; cat a.py", ["a.py"]),
        ("git show HEAD~1:src/a.py", ["src/a.py"]),
        ("git diff -- src/a.py", []),
        ("wc -l < a.txt", ["a.txt"]),
        ("python tools/gen.py out", ["tools/gen.py"]),
        ("test -d src", []),
    ],
)
def test_the_paths_that_a_command_works_on(line, paths):
    assert [path for command in commands_in(line) for path in named_files(command)] == paths


@pytest.mark.parametrize(
    "line", ["sed -i s/a/b/ a", "git pull", "cat a > b", "patch -p1 < fix", "find . -delete", "x"]
)
def test_what_may_change_files_is_never_taken_for_looking(line):
    assert not all(map(only_looks, commands_in(line)))


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("Use `npm ci --omit=dev` on the server.", ["$ npm ci"]),
        ("Everything in src/db/ is generated.", ["@ src/db/"]),
        ('"pool has 3 idle workers left" is harmless.', ["! pool has … idle workers left"]),
        ("ERR_BAD_TOKEN means that the clock is wrong.", ["! ERR_BAD_TOKEN"]),
        ("It logs ERROR and goes on.", []),
        ("A ValueError here is the caller's fault.", []),
        ("See https://example.com/a/b.html for more.", []),
    ],
)
def test_cues_are_derived_from_a_text(text, cues):
    assert derived_cues(text) == cues


@given(st.text(st.sampled_from("ab=$(){}`'\"\\<>|&;#- \n/.*"), max_size=60))
def test_any_line_can_be_read(line):
    for command in commands_in(line):
        assert command.words or command.outputs
        assert all(named_files(command))
        assert not starts_as(command, ["git", "push"])


@pytest.mark.parametrize(("notes", "in_a_prompt"), [(2, 2), (3, 0)])
def test_an_error_that_many_notes_name_cues_them_in_output_but_not_in_a_prompt(notes, in_a_prompt):
    text, now = "ERR_BAD_TOKEN means that the clock is wrong.", datetime(2026, 1, 1, tzinfo=UTC)
    index = index_of(cues_of(created(Draft(text=text), str(n), now, "ada")) for n in range(notes))
    assert len(matching(index, [], [], "ERR_BAD_TOKEN at login")) == notes
    assert len(matching(index, [], [], "", prompt="fix ERR_BAD_TOKEN at login")) == in_a_prompt

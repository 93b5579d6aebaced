import io
import sys

from threadnote.effects.console import LiveConsole, SilentConsole
from threadnote.testing.services import FakeConsole
from threadnote.testing.time import FakeTime


def work(console):
    console.say("hello")
    with console.progress("Importing [/red] {x} :smile:", total=3, unit="notes") as progress:
        progress.advance()
        progress.advance(2)


def test_text_stays_text_and_off_stdout(capsys):
    LiveConsole().say("[bold]缓存\x1b]0;title\x07\rover\u202e\udcff\tok\r\nnext")
    assert capsys.readouterr() == (
        "",
        "[bold]缓存\\x1b]0;title\\x07\\rover\\u202e\\udcff\tok\nnext\n",
    )


def test_a_log_gets_a_line_only_now_and_then(capsys):
    time = FakeTime()
    with LiveConsole(time.monotonic).progress("Importing", 12_000_000, "bytes") as progress:
        for _ in range(12):
            time.advance(1)
            progress.advance(1_000_000)
    assert capsys.readouterr() == ("", "Importing: 5.0 of 12.0 MB\nImporting: 10.0 of 12.0 MB\n")


def test_a_terminal_gets_a_bar_with_its_label_as_typed(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    work(LiveConsole())
    assert "Importing [/red] {x} :smile:" in terminal.getvalue()
    assert "3 of 3 notes" in terminal.getvalue()


def test_the_silent_console_shows_nothing(capsys):
    work(SilentConsole())
    assert capsys.readouterr() == ("", "")


def test_the_fake_records():
    work(console := FakeConsole())
    [progress] = console.progresses
    assert (console.messages, progress.done, progress.closed) == (["hello"], 3, True)

"""`threadnote hook`: what an agent's client runs on every prompt and edit.

Start-up must be fast, so this module imports almost nothing. It hands the event to the home's
resident process, and prints the answer. If no resident is running, it starts one and answers this
event itself. It exits 0 whatever happens, since other statuses block the agent.
"""

# ruff: noqa: PTH100, PTH103, PTH109, PTH116, PTH118, PTH120, PTH123

import os
import sys

from threadnote.hook_protocol import ANSWERED, FOLDER, MAX_EVENT_BYTES, RECEIPT, SOCKET, VARIABLES

_EVENT_SECONDS = 1.0
# Prompt and tool events keep the agent waiting, so they get the short timeout. The other events are
# rare, and have more work to do.
_QUICK, _QUICK_SECONDS, _SECONDS = ("prompt", "before", "tool", "failure"), 2.0, 11.0


def main(arguments: list[str]) -> None:
    try:
        trouble = _answer(dict(zip(arguments[::2], arguments[1::2], strict=False)))
    except TimeoutError:
        trouble = "no answer in time; warnings are kept for a later step"
    except Exception as error:
        trouble = f"{type(error).__name__}; try `threadnote doctor`"
    if trouble:
        print(f"threadnote hook: {trouble}", file=sys.stderr)


def _answer(options: dict[str, str]) -> str:
    """Print the answer to the event on stdin. Returns an error message, or "" if all is well."""
    event, home = options.get("--event", ""), options.get("--home") or _usual_home()
    folder = os.path.join(os.path.abspath(home), FOLDER)
    _load_variables(folder)
    header = [installation(), options.get("--client", "claude"), event, _project_folder()]
    request = os.fsencode("\0".join(header)) + b"\0" + _read_event()
    is_alone = os.name != "posix" or os.environ.get("THREADNOTE_RESIDENT") == "0"
    if not is_alone:
        os.makedirs(folder, 0o700, exist_ok=True)
        # A socket's whole path may have only about a hundred bytes.
        os.chdir(folder)
        answer = _ask(request, _QUICK_SECONDS if event in _QUICK else _SECONDS)
        if answer is not None:
            return _pass_on(answer)
        _start_resident(os.path.dirname(folder))
    from threadnote.surfaces.hooks.answer import answer_alone

    return answer_alone(os.path.dirname(folder), request, with_seeds=is_alone)


def _pass_on(answer: bytes) -> str:
    """Print the resident's answer, then send it a receipt. Returns an error message, if any."""
    token, _, body = answer.partition(b"\0")
    if token:
        sys.stdout.buffer.write(body)
        sys.stdout.flush()
        body = (_ask(RECEIPT + token, _QUICK_SECONDS) or b"").partition(b"\0")[2]
    return body.decode(errors="replace")


def installation() -> str:
    """Return a string that identifies this installation and its settings.

    It changes after an upgrade, and when the settings select a different set of notes.
    """
    changed = os.stat(os.path.join(os.path.dirname(__file__), "version.py")).st_mtime_ns
    names = ("THREADNOTE_STORE", "THREADNOTE_USER", "THREADNOTE_CANDIDATE_POLICY")
    return " ".join([__file__, str(changed), *(os.environ.get(name, "") for name in names)])


def _usual_home() -> str:
    if home := os.environ.get("THREADNOTE_HOME"):
        return os.path.expanduser(home)  # noqa: PTH111
    from platformdirs import user_data_dir

    return user_data_dir("threadnote", appauthor=False)


def _project_folder() -> str:
    named = os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("CURSOR_PROJECT_DIR")
    try:
        return named or os.getcwd()
    except OSError:
        return ""


def _load_variables(folder: str) -> None:
    """Load the environment variables that `install` saved.

    They are kept in a private file, since a store's URL may contain a password.
    """
    try:
        with open(os.path.join(folder, VARIABLES), encoding="utf-8") as file:
            os.environ.update(line.rstrip("\n").partition("=")[::2] for line in file if "=" in line)
    except FileNotFoundError:
        pass


def _read_event() -> bytes:
    """Read the event from stdin.

    Some clients never close stdin, so a pause after what looks like complete JSON also ends the
    read.
    """
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    if os.name != "posix":
        return sys.stdin.buffer.read(MAX_EVENT_BYTES)
    from select import select

    data = b""
    while len(data) < MAX_EVENT_BYTES:
        is_whole = data.rstrip().endswith(b"}")
        if not select([0], [], [], _EVENT_SECONDS / (10 if is_whole else 1))[0]:
            break
        if not (chunk := os.read(0, 1 << 16)):
            break
        data += chunk
    return data


def _ask(request: bytes, seconds: float) -> bytes | None:
    """Send a request to the resident process, and return its answer.

    Returns None if no resident is running or it is outdated. Raises TimeoutError.
    """
    # Importing `socket` takes as long as all the other imports here together.
    import _socket

    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(seconds)
    answer = b""
    try:
        connection.connect(SOCKET)
        connection.sendall(request)
        connection.shutdown(_socket.SHUT_WR)
        while chunk := connection.recv(1 << 16):
            answer += chunk
    except TimeoutError:
        raise
    except OSError:
        return None
    finally:
        connection.close()
    return answer[1:] if answer.startswith(ANSWERED) else None


def _start_resident(home: str) -> None:
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "threadnote", "--home", home, "resident"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

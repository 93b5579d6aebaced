"""Real git repositories for tests."""

import subprocess

_IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]


def git(folder, *words):
    command = ["git", *_IDENTITY, "-C", str(folder), *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def commit(folder, files=None, message="Change"):
    write(folder, files or {})
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", message)


def make_repository(folder, files=None):
    """A repository on branch main, with one commit of `files`."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    commit(folder, files, "Begin")
    return folder

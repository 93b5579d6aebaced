"""A pasted stack trace, cut down to what a note about that error would mention."""

import re
from typing import NamedTuple

# Python; JavaScript and Java; Ruby; and the second line of a frame in Go or Rust.
_FRAMES = (
    r'[ |]*File "(?P<path>[^"\n]+)", line \d+(?:, in (?P<name>\S+))?(?:\n[ |]{4,}(?!File ").*)*',
    r"[ \t]+at (?:async |new )?(?:(?P<name>[^\s(]+) ?\()?(?P<path>[^\s():]+)(?::\S*)?\)?.*",
    r"[ \t]*from (?P<path>[^\s:]+):\d+:in [`'](?P<name>[^'\n]+)'",
    r"(?P<name>[\w./*()-]+)\([^()\n]*\)\n\t(?P<path>\S+\.go):\d+.*",
)
_NOISE = re.compile(
    r"(?m)^(?:Traceback \(most recent.*|During handling of.*|The above exception was.*"
    r"|goroutine \d+ .*|stack backtrace:|\s*\.\.\. \d+ (?:more|common).*)$|\b0x[\da-fA-F]{6,}\b"
)
_NOT_OURS = re.compile(r"site-packages|node_modules|/lib/python|^node\b|^<|/gems/|/go/|/rustc/")
_NEAREST = 3


class Distilled(NamedTuple):
    text: str
    files: tuple[str, ...] = ()


def distilled(text: str) -> Distilled:
    r"""The messages, and the functions and file names of our own frames nearest to the error.

    >>> distilled("TypeError: no total\n    at Cart.sum (/srv/shop/cart.js:3:9)")
    Distilled(text='TypeError: no total sum', files=('cart.js',))
    """
    if "\n" not in text:
        return Distilled(text)
    frames: list[re.Match[str]] = []
    for number, pattern in enumerate(_FRAMES):
        frame = re.compile(f"(?m)^{pattern}")
        found = [each for each in frame.finditer(text) if "." in each["path"] or each["name"]]
        if found:
            # Python alone lists the nearest last.
            frames += found if number else reversed(found)
            text = frame.sub("", text)
    if not frames:
        return Distilled(text)
    ours = [each for each in frames if not _NOT_OURS.search(each["path"])][:_NEAREST]
    names = (each["name"].rpartition(".")[2] for each in ours if each["name"])
    words = [*_NOISE.sub("", text).split(), *dict.fromkeys(it for it in names if "<" not in it)]
    files = dict.fromkeys(re.split(r"[/\\]", each["path"])[-1] for each in ours)
    return Distilled(" ".join(words or files), tuple(files))

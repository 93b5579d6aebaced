import pytest

from threadnote.pure.live.outline import digest_of, outline_of
from threadnote.pure.live.tree import Tree, Version, changes_between, touched

SOURCE = '''
LIMIT = 1

class Cart:
    rate = 2

    @property
    def total(self, extra=3):
        """Adds up."""
        text = """one

        # two"""
        return lambda: f"{text} #4"  # A remark.

    @total.setter
    def total(self, value): return 5
'''


def tree_of(files):
    data = {path: text.encode() for path, text in files.items()}
    versions = {path: Version(digest_of(each), digest_of(each)) for path, each in data.items()}
    outlines = {path: outline_of(each) for path, each in data.items() if path.endswith(".py")}
    return Tree(versions, {path: each for path, each in outlines.items() if each})


def changes(before, after):
    before, after = tree_of(before), tree_of(after)
    return changes_between(before, after, touched(before, after))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("# A remark.", "", set()),
        ("LIMIT = 1", "# It's new.\n\nLIMIT = 1  # Too.", set()),
        ("        return lambda", "\n        # Now.\n        return lambda", set()),
        ("\n", "\r\n", set()),
        ("# two", "# three", {"Cart.total"}),
        ("one\n\n", "one\n", {"Cart.total"}),
        ("#4", "#5", {"Cart.total"}),
        ("LIMIT = 1", "LIMIT = 2", {"module"}),
        ("rate = 2", "rate = 3", {"module"}),
        ("extra=3", "extra=4", {"module", "Cart.total"}),
        ("@property", "@cached", {"module", "Cart.total"}),
        ("Adds up", "Sums", {"module", "Cart.total"}),
        ("return lambda", "yield lambda", {"module", "Cart.total"}),
        ("return 5", "return 6", {"module", "Cart.total#2"}),
        ("class Cart:", "class Cart(:", {"module"}),
        ("return lambda", "break; lambda", {"module"}),
    ],
)
def test_what_an_edit_changes(old, new, expected):
    found = changes({"a.py": SOURCE}, {"a.py": SOURCE.replace(old, new)}).inputs
    code = {each for each in found if each.startswith(("function", "module"))}
    assert {each.removeprefix("function a.py::").removesuffix(" a.py") for each in code} == expected


def test_nested_code_and_decorators_belong_to_their_function():
    outline = outline_of(SOURCE.encode())
    assert [outline.function_at(n) for n in (5, 7, 13, 15)] == [
        None,
        "Cart.total",
        "Cart.total",
        "Cart.total#2",
    ]


@pytest.mark.parametrize(
    "source", [b"\xef\xbb\xbfx = 1", b"# coding: latin-1\nx = '\xe9'", b"x = 1\r\n\x0c\r\n"]
)
def test_source_is_read_as_python_reads_it(source):
    assert [each.names for each in outline_of(source).statements] == [("x",)]


TESTS = "import pytest\nNAME = 'a'\nALIAS = NAME\nregister(ALIAS)\nSIZE = 1\n"


@pytest.mark.parametrize(
    ("after", "contained"),
    [
        (TESTS + "@pytest.mark.parametrize('n', [1])\ndef test_new(n): pass", True),
        (TESTS.replace("SIZE = 1", "SIZE = 2"), True),
        (TESTS.replace("'a'", "'b'"), False),
        (TESTS + "os.environ['A'] = '1'", False),
        (TESTS + "@register\ndef handler(): pass", False),
        (TESTS + "class Plugin(Registered): pass", False),
    ],
)
def test_a_test_files_import_is_its_own_affair_unless_it_has_effects(after, contained):
    found = changes({"test_a.py": TESTS}, {"test_a.py": after})
    assert bool(found.test_files) is contained


def test_a_test_file_that_another_imports_is_a_module_like_any_other():
    other = {"test_b.py": "from . import (\n    test_a,\n)"}
    assert not changes({"test_a.py": "N = 1", **other}, {"test_a.py": "N = 2", **other}).test_files


@pytest.mark.parametrize(
    ("path", "sweeping"),
    [("tox.ini", True), ("a/conftest.py", True), ("a/test_b.py", False), ("a/notes.md", False)],
)
def test_which_new_files_outdate_everything(path, sweeping):
    assert bool(changes({}, {path: ""}).everything) is sweeping

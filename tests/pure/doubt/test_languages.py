"""Each language gives the same kinds of fact, and its symbols can be cited."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadnote.pure.code.citation import parse_citation
from threadnote.pure.doubt.languages import facts_of
from threadnote.pure.doubt.languages.grammars import GRAMMARS
from threadnote.pure.doubt.source import Source, find, pin
from threadnote.pure.doubt.tree import tree_of

# Each sets LIMIT, and has a method `wait` of `Pool` that takes `tries` and returns 41.
POOLS = {
    "py": "LIMIT = 30 * 60\nclass Pool:\n    def wait(self, tries):\n"
    "        return 41 # old_name\n",
    "js": "const LIMIT = 30 * 60\nclass Pool {\n  wait({tries}) {\n"
    "    return 41 // old_name\n  }\n}\n",
    "ts": "export const LIMIT: number = 30 * 60;\nclass Pool {\n  wait(tries = 1) {\n"
    "    return 41; /* old_name */\n  }\n}\n",
    "go": "package a\nconst LIMIT = 30 * 60\nfunc (p *Pool) wait(tries int) int {\n"
    "\treturn 41 // old_name\n}\n",
    "rs": "const LIMIT: u32 = 30 * 60;\nimpl Pool {\n    fn wait<'a>(&'a self, tries: u8) -> u8 {\n"
    "        41 // old_name\n    }\n}\n",
    "java": "class Pool {\n  static final int LIMIT = 30 * 60;\n  int wait(int tries) {\n"
    "    return 41; // old_name\n  }\n}\n",
    "php": "<?php\nnamespace App;\ndefine('LIMIT', 30 * 60);\n#[Shared]\nclass Pool {\n"
    "  public function wait(int $tries) {\n    return 41; # old_name\n  }\n}\n",
    "rb": "LIMIT = 30 * 60\nclass Pool\n  def self.wait(tries: 1)\n    41 # old_name\n  end\nend\n",
    "cs": "namespace App;\nclass Pool {\n  const int LIMIT = 30 * 60;\n  int wait(int tries) {\n"
    "    return 41; // old_name\n  }\n}\n",
    "kt": "const val LIMIT = 30 * 60\nclass Pool {\n  fun wait(tries: Int = 1): Int {\n"
    "    return 41 // old_name\n  }\n}\n",
    "swift": "let LIMIT = 30 * 60\nextension Pool {\n  func wait(tries: Int) -> Int {\n"
    "    return 41 // old_name\n  }\n}\n",
    "cpp": "constexpr int LIMIT = 30 * 60;\nint Pool::wait(const int &tries) {\n"
    "  return 41; // old_name\n}\n",
    "c": "#define LIMIT 30 * 60\nstatic int *wait(int *tries)\n{\n\treturn 41; /* old_name */\n}\n",
}


def verdict(cite, before, after):
    citation = parse_citation(cite)
    pinned = pin(citation, Source(citation.path, before.encode()))
    assert not isinstance(pinned, str), pinned
    return find(pinned, Source(citation.path, after.encode())).verdict


@pytest.mark.parametrize("suffix", POOLS)
def test_definitions_values_and_comments(suffix):
    file = tree_of({f"a.{suffix}": POOLS[suffix]}).file(f"a.{suffix}")
    [wait] = file.defining("wait")
    assert file.facts.is_complete
    assert wait.name == ("wait" if suffix == "c" else "Pool.wait")
    assert (wait.kind, wait.parameters[-1]) == ("function", "tries")
    assert file.around(file.line_of("41")) == wait
    assert [it.source for it in file.facts.values if it.name == "LIMIT"] == ["30 * 60"]
    [limit] = file.defining("LIMIT")
    assert limit.start == limit.end == file.line_of("LIMIT")
    assert not file.line_of("old_name")


@pytest.mark.parametrize("suffix", POOLS)
def test_a_cited_symbol_changes_with_its_code_and_not_its_layout(suffix):
    code, cite = POOLS[suffix], f"a.{suffix}::wait"
    relaid = code.replace("old_name", "a new comment").replace("41", "41  ").replace("\n", "\r\n")
    assert verdict(cite, code, relaid) == "same"
    assert verdict(cite, code, code.replace("41", "42")) == "changed"
    assert verdict(cite, code, code.replace("wait", "rest")) == "gone"


@pytest.mark.parametrize(
    ("cite", "code", "old", "new"),
    [
        (
            "a.rb::Shop::Cart#total",
            "module Shop\n class Cart\n  def total; 1; end\n end\nend",
            "1",
            "2",
        ),
        ("a.rb::Cart.paid?", "class Cart\n class << self\n  def paid? = 1\n end\nend", "1", "2"),
        ("a.rb::Cart#items", "class Cart\n  attr_reader :items\nend", "reader", "accessor"),
        ("a.rb::QUERY", "QUERY = <<~SQL\n  LIMIT 1\nSQL\n", "1", "2"),
        ("a.php::Cart::$rate", "<?php class Cart { private $rate = 1; }", "1", "2"),
        ("a.php::Cart::RATE", '<?php class Cart { const RATE = "a1"; }', "1", "2"),
        ("a.cs::Cart.Day", 'class Cart { string Day => $"{now:yy}"; }', "yy", "dd"),
        ("a.kt::MARK", "val MARK = 'x'\n", "x", "y"),
        ("a.swift::Cart.init", "struct Cart {\n init() { n = 1 }\n}\n", "1", "2"),
        (
            "a.h::shop::Box::get",
            "namespace shop { template<class T> struct Box { T get(); }; }",
            "T get",
            "T *get",
        ),
        ("a.c::cart.total", "typedef struct cart { int total; } cart;", "int", "long"),
    ],
)
def test_symbols_are_cited_as_their_language_spells_them(cite, code, old, new):
    assert verdict(cite, code, code + "\n\n") == "same"
    assert verdict(cite, code, code.replace(old, new)) == "changed"


@pytest.mark.parametrize(
    ("path", "code", "value"),
    [
        ("a.py", "é = 1; retry(on=[1], limit=3)", ("limit", "3", "retry", "argument")),
        ("a.py", "OPTIONS = {'limit': 3}", ("limit", "3", "OPTIONS", "key")),
        ("a.py", "def f(a, limit=3, *, b=1): pass", ("limit", "3", "f", "default")),
        ("a.py", "def broken(:\nlimit = 3", ("limit", "3", "", "assignment")),
        ("a.js", "const pool = { 'limit': 3 }", ("limit", "3", "pool", "key")),
        ("a.js", "this.options['limit'] = 3", ("limit", "3", "", "assignment")),
        ("a.go", "package a\nvar p = Pool{limit: 3}", ("limit", "3", "p.Pool", "key")),
        ("a.rb", "throttle limit: 3", ("limit", "3", "throttle", "key")),
        ("a.swift", "func f(limit: Int = 3) {}", ("limit", "3", "f", "default")),
        ("a.kt", "class Pool(val limit: Int = 3)", ("limit", "3", "Pool", "default")),
        ("a.cs", "class Pool { int limit { get; } = 3; }", ("limit", "3", "Pool", "assignment")),
        ("a.json", '{"pool": {\n\t"limit": 3 // most\n}}', ("limit", "3", "pool", "key")),
        ("a.yml", "pool:\n  limit: 3 # most\n", ("limit", "3", "pool", "key")),
        ("a.toml", "pool = { limit = 3, b = 1 }", ("limit", "3", "pool", "key")),
        ("a.sh", "export limit=3 # most", ("limit", "3", "", "assignment")),
    ],
)
def test_values(path, code, value):
    assert value in [(it.name, it.source, it.owner, it.kind) for it in facts_of(path, code).values]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.sql", "-- gone\nSELECT '--', kept"),
        ("a.js", "const a = `src/*`; kept(/\\/*/, 'http://a') /* gone */"),
        ("a.py", 'def f():\n    """gone"""\n    return "#", kept'),
        ("a.rb", '"#{kept}"\n=begin\ngone\n=end'),
        ("a.yml", "a: don't use kept # gone"),
    ],
)
def test_only_comments_are_blanked(path, code):
    file = tree_of({path: code}).file(path)
    assert file.line_of("kept") and not file.line_of("gone")
    assert len(file.code) == len(code)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from([*GRAMMARS, "py", "json", "yml", "toml", "md", "sh"]), st.data())
def test_any_piece_of_any_code_is_read(suffix, data):
    code = data.draw(st.sampled_from(list(POOLS.values())))
    piece = code[data.draw(st.slices(len(code)))]
    for symbol in facts_of(f"a.{suffix}", piece).definitions:
        assert 1 <= symbol.start <= symbol.end <= piece.count("\n") + 2

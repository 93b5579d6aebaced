"""What counts as a change to a symbol, in each language."""

import warnings

import pytest

from threadnote.pure.code.citation import parse_citation
from threadnote.pure.doubt.source import Source, find, pin


def verdict(spec, before, after):
    citation = parse_citation(spec)
    pinned = pin(citation, Source(citation.path, before.encode()))
    assert not isinstance(pinned, str), pinned
    return find(pinned, Source(citation.path, after.encode())).verdict


PYTHON = '''\
import functools

LIMIT: int = 3
LOW, HIGH = 1, 9
TABLE = {}
TABLE["a"] = 1

@functools.cache
def total(items, rate=0.2):
    """Sum them."""
    def tax(net):
        return net * rate  # by law
    return sum(items) + tax(sum(items))

class Cart:
    size = 4

    @property
    def name(self):
        return self._name

    @name.setter
    def name(self, value):
        self._name = value.strip()

    async def pay(self):
        pass

@overload
def load(x: int) -> int: ...
def load(x):
    return f"{x!r:>4} of {LIMIT}"

try:
    import fast
except ImportError:
    if WINDOWS:
        def spawn(): return 'nt'
    else:
        def spawn(): return 'posix'
'''
JAVASCRIPT = """\
// Carts.
export function total(items, rate) {
  const label = 'it\\'s';
  return items.map(x => x * rate);
}
export const pay = async (cart) => { await send(cart, [1, 2]); };
class Cart { #size = 1; get name() { return this.n; } add(item) { this.items.push(item); } }
const api = { fetch(id) { return id; }, save: (x) => x + 1 };
exports.legacy = function () { return (1 + 2) * 3; };
"""
TYPESCRIPT = """\
export interface Item { price: number; }
export type Id = string | number;
export function load(id: string): Item;
export function load(id: any): Item { return db[id]; }
namespace Shop { export class Cart { @logged() add(item: Item): void { this.n += 1; } } }
"""
GO = """\
package cart

const (
\tOpen = iota
\tPaid
)
const Limit = 3

type Cart[T any] struct{ items []T }

// Add adds.
func (c *Cart[T]) Add(item T) { c.items = append(c.items, item) }

func Total(xs []int) int {
\tlabel := "a  b"
\treturn len(xs) + len(label)
}
"""
RUST = """\
#[derive(Debug)]
/// A cart.
pub struct Cart<T> { items: Vec<T> }
impl<T> Cart<T> {
    pub fn len(&self) -> usize { self.items.len() }
}
mod tax { pub const RATE: u8 = 20; pub fn apply(x: u8) -> u8 { add(x, RATE) } }
"""
JAVA = """\
class Cart {
    private static final int LIMIT = 3;
    /** Adds. */
    @Override public void add(Item item) { items.add(item); }
    public void add(Item item, int count) { log("many"); }
    static class Line { int price() { return 1; } }
}
"""
FILES = {"py": PYTHON, "js": JAVASCRIPT, "ts": TYPESCRIPT, "go": GO, "rs": RUST, "java": JAVA}
FILES["tsx"] = "const Hi = () => <p>Hello there <b>you</b></p>;\n"


@pytest.mark.parametrize(
    ("suffix", "symbol", "old", "new", "expected"),
    [
        ("py", "total", "Sum them.", "Add\n    them up.", "same"),
        ("py", "total", '    """Sum them."""\n', "", "same"),
        ("py", "total", "# by law", "# why not", "same"),
        ("py", "total", "(items, rate=0.2)", "(\n    items,\n    rate = .20,\n)", "same"),
        ("py", "total", "import functools\n", "import os\n\n\nimport functools\n", "same"),
        ("py", "total", "\n", "\r\n", "same"),
        ("py", "total", "import functools", "\ufeffimport functools", "same"),
        ("py", "total", "size = 4", "size = 5", "same"),
        ("py", "total", "0.2", "0.25", "changed"),
        ("py", "total", "@functools.cache\n", "", "changed"),
        ("py", "total", "rate=0.2", "rate: float = 0.2", "changed"),
        ("py", "total", "net * rate", "net / rate", "changed"),
        ("py", "total.<locals>.tax", "net * rate", "net / rate", "changed"),
        ("py", "total.tax", "sum(items) +", "max(items) +", "same"),
        ("py", "total", "def total", "def subtotal", "gone"),
        ("py", "total", "class Cart:", "class Cart", "broken"),
        ("py", "total", "size = 4", "size = \0", "broken"),
        ("py", "Cart.name", "value.strip()", "value", "changed"),
        ("py", "Cart.pay", "        pass", '        """Later."""', "same"),
        ("py", "Cart.pay", "async def", "def", "changed"),
        ("py", "Cart::size", "size = 4", "size = 4.0", "changed"),
        ("py", "Cart", "self._name\n", "self.label\n", "changed"),
        ("py", "load", "x: int", "x: str", "changed"),
        ("py", "load", "!r", "!s", "changed"),
        ("py", "spawn", "'posix'", '"posix"', "same"),
        ("py", "spawn", "'nt'", "'win'", "changed"),
        ("py", "LIMIT", "= 3", "= 0x3  # tries", "same"),
        ("py", "LIMIT", "= 3", "= '3'", "changed"),
        ("py", "HIGH", "1, 9", "1, 8", "changed"),
        ("py", "TABLE", '["a"] = 1', '["a"] = True', "changed"),
        ("js", "total", "// Carts.", "\n\n/* Baskets. */", "same"),
        ("js", "total", "'it\\'s';", '"it\'s" // why', "same"),
        ("js", "total", "x => x * rate", "\n(x) => (x * rate),\n", "same"),
        ("js", "total", "x * rate", "x + rate", "changed"),
        ("js", "total", "export function", "function", "changed"),
        ("js", "total", "function total", "function sum", "gone"),
        ("js", "pay", "[1, 2]", "[1, 2,]", "same"),
        ("js", "pay", "await send", "send", "changed"),
        ("js", "Cart.add", "push", "unshift", "changed"),
        ("js", "Cart.name", "push", "unshift", "same"),
        ("js", "Cart.#size", "= 1;", "= 2;", "changed"),
        ("js", "api.save", "x + 1", "x + 2", "changed"),
        ("js", "legacy", "(1 + 2) * 3", "1 + 2 * 3", "changed"),
        ("ts", "Item", "number; }", "number }", "same"),
        ("ts", "Id", "| number", "| null", "changed"),
        ("ts", "load", "id: string", "id: number", "changed"),
        ("ts", "Shop.Cart.add", "@logged() ", "", "changed"),
        ("tsx", "Hi", "Hello there", "\n  Hello\n  there", "same"),
        ("tsx", "Hi", "Hello", "Bye", "changed"),
        ("go", "Cart.Add", "// Add adds.", "", "same"),
        ("go", "Cart.Add", "{ c.items = append(c.items, item) }", "{ c.items = nil }", "changed"),
        ("go", "Total", '"a  b"\n', '"a  b" // two\n\n', "same"),
        ("go", "Total", '"a  b"', '"a b"', "changed"),
        ("go", "Paid", "\tPaid", "\tSent\n\tPaid", "changed"),
        ("go", "Limit", "= 3", "= 4", "changed"),
        ("rs", "Cart", "/// A cart.", "/// A basket.", "same"),
        ("rs", "Cart", "Vec<T> }", "Vec<T>,\n}", "same"),
        ("rs", "Cart", "(Debug)", "(Debug, Clone)", "changed"),
        ("rs", "Cart.len", "len() }", "len(); }", "changed"),
        ("rs", "tax::apply", "add(x, RATE)", "add(\nx,\nRATE,\n)", "same"),
        ("rs", "tax::RATE", "20", "21", "changed"),
        ("java", "Cart.add", "/** Adds. */", "", "same"),
        ("java", "Cart.add", '"many"', '"few"', "changed"),
        ("java", "Cart.add", "@Override ", "", "changed"),
        ("java", "Cart.LIMIT", "private", "public", "changed"),
        ("java", "Cart.Line.price", "return 1", "return 2", "changed"),
    ],
)
def test_an_edit(suffix, symbol, old, new, expected):
    before = FILES[suffix]
    assert old in before
    assert verdict(f"a.{suffix}::{symbol}", before, before.replace(old, new)) == expected


def test_indentation_is_meaning_in_python():
    before = "def f(x):\n    if x:\n        a()\n        b()\n"
    assert verdict("a.py::f", before, before.replace("        b", "    b")) == "changed"


@pytest.mark.parametrize(
    ("spec", "fingerprint"),
    [
        ("a.py::load", "c60df8a172b9fe33"),
        ("a.py::Cart", "c8c44a415a2a3d0a"),
        ("a.js::total", "9114563c6f0d18f1"),
    ],
)
def test_fingerprints_are_a_stored_format(spec, fingerprint):
    citation = parse_citation(spec)
    source = Source(citation.path, FILES[citation.path[2:]].encode())
    assert pin(citation, source).fingerprint == fingerprint


def test_deep_trees_and_long_numbers():
    before = f"def f():\n    return 0x{'f' * 5000}{' + 1' * 1500}\n"
    assert verdict("a.py::f", before, before.replace("+ 1\n", "+ 2\n")) == "changed"


def test_the_compilers_warnings_are_not_ours():
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        assert verdict("a.py::A", 'A = "\\d"', 'A = "\\\\d"') == "same"
    assert not shown


def test_a_script_is_known_by_its_first_line():
    script = "#!/usr/bin/env python3\ndef main(): return 1\n"
    assert verdict("bin/run::main", script, script + "# end\n") == "same"

"""The languages that tree-sitter reads, by the suffixes of their files."""

from threadnote.pure.doubt.languages.c import CPP, C
from threadnote.pure.doubt.languages.csharp import CSHARP
from threadnote.pure.doubt.languages.go import GO
from threadnote.pure.doubt.languages.grammar import Grammar
from threadnote.pure.doubt.languages.java import JAVA
from threadnote.pure.doubt.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from threadnote.pure.doubt.languages.kotlin import KOTLIN
from threadnote.pure.doubt.languages.php import PHP
from threadnote.pure.doubt.languages.ruby import RUBY
from threadnote.pure.doubt.languages.rust import RUST
from threadnote.pure.doubt.languages.swift import SWIFT

GRAMMARS: dict[str, Grammar] = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), TYPESCRIPT),
    "tsx": TSX,
    "go": GO,
    "rs": RUST,
    "java": JAVA,
    "php": PHP,
    **dict.fromkeys(("rb", "rake", "gemspec", "ru"), RUBY),
    "cs": CSHARP,
    **dict.fromkeys(("kt", "kts"), KOTLIN),
    "swift": SWIFT,
    "c": C,
    **dict.fromkeys(("h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"), CPP),
}

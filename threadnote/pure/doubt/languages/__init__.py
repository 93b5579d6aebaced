"""A file's outline and facts, whatever its language. A parser is loaded on first use."""

from threadnote.pure.code.outline import NoOutline, Outline
from threadnote.pure.doubt.facts import Facts
from threadnote.pure.doubt.languages import documents
from threadnote.pure.doubt.languages.comments import blanked, comments_in
from threadnote.pure.doubt.languages.plain import plain_facts
from threadnote.pure.doubt.languages.python import python_facts, python_outline

_ALIASES = {
    **dict.fromkeys(("pyi", "pyw"), "py"),
    **dict.fromkeys(("mdx", "mdc", "markdown"), "md"),
    "jsonc": "json",
    "yml": "yaml",
}
_RUBY_FILES = ("Rakefile", "Gemfile")
_INTERPRETERS = {"python": "py", "ruby": "rb", "node": "js"}
_OUTLINES = {
    "py": python_outline,
    "toml": documents.toml_outline,
    "json": documents.json_outline,
    "yaml": documents.yaml_outline,
    "md": documents.markdown_outline,
}
_KNOWN = (
    "Python, JavaScript, TypeScript, Go, Rust, Java, PHP, Ruby, C#, Kotlin, Swift, C, C++, TOML, "
    "JSON, YAML or Markdown"
)


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def outline_of(path: str, text: str) -> Outline | NoOutline:
    """The symbols that can be cited in a file."""
    language = _language_of(path, text)
    if language in _OUTLINES:
        return _OUTLINES[language](text)
    from threadnote.pure.doubt.languages.grammars import GRAMMARS
    from threadnote.pure.doubt.languages.syntax import grammar_outline

    if language in GRAMMARS:
        return grammar_outline(text, GRAMMARS[language])
    return NoOutline(f"is not {_KNOWN}")


def facts_of(path: str, text: str) -> Facts:
    """Extract what a file defines and sets. A file that no parser can read is read line by line."""
    comments = comments_of(path, text)
    code = blanked(text, comments)
    return (_parsed(_language_of(path, text), text, code) or plain_facts(code))._replace(
        comments=comments
    )


def comments_of(path: str, text: str) -> tuple[tuple[int, int], ...]:
    """The spans of a file's comments and docstrings."""
    return comments_in(text, _language_of(path, text))


def _parsed(language: str, text: str, code: str) -> Facts | None:
    match language:
        case "py":
            return python_facts(text)
        case "toml":
            return documents.document_facts(documents.toml_outline(text), code, "key")
        case "yaml":
            return documents.document_facts(documents.yaml_outline(text, fast=True), code, "key")
        case "md":
            return documents.document_facts(documents.markdown_outline(text), code, "heading")
    from threadnote.pure.doubt.languages.grammars import GRAMMARS
    from threadnote.pure.doubt.languages.javascript import JSON
    from threadnote.pure.doubt.languages.syntax import grammar_facts

    if language == "json":
        return grammar_facts(f"({text}\n)", JSON)
    return grammar_facts(text, GRAMMARS[language]) if language in GRAMMARS else None


def _language_of(path: str, text: str) -> str:
    """Return the usual suffix of a file's language. A script with none goes by its shebang."""
    if suffix := suffix_of(path):
        return _ALIASES.get(suffix, suffix)
    if path.rpartition("/")[2] in _RUBY_FILES:
        return "rb"
    opening = text[:200].partition("\n")[0]
    named = (it for name, it in _INTERPRETERS.items() if name in opening)
    return next(named, "") if opening.startswith("#") else ""

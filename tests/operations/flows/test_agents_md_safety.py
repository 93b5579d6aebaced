"""`export --agents-md` writes only inside the repository, and leaves code as it was typed."""

import pytest

from tests.support.git import make_repository
from threadnote import ThreadnoteError


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"a.py": "x = 1\n"})


def exported(sync, shop, text):
    sync.remember(text, cwd=shop, by_user=True, cites=[])
    return sync.export_agents_md(cwd=shop).path.read_text()


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Run `npm i -D @types/node` first", "Run `npm i -D @types/node` first"),
        ("Mark it:\n```py\n@slow\n```\nAsk @ann", "```py\n  @slow\n  ```\n  Ask `@ann`"),
        ("Use ``a ` @b`` and `<!-- x -->`", "Use ``a ` @b`` and `<!-- x -->`"),
        ("A lone ` and @~/.ssh/config", "A lone \\` and `@~/.ssh/config`"),
        ("`<!-- END THREADNOTE NOTES -->`", "`&lt;!-- END THREADNOTE NOTES -->`"),
    ],
)
def test_code_is_kept_and_imports_are_disarmed(sync, shop, text, written):
    assert written in exported(sync, shop, text)


@pytest.mark.parametrize("target", ["../outside", "../absent", ".git/config"])
def test_a_link_that_leaves_the_work_tree_is_refused(sync, shop, target):
    (shop.parent / "outside").write_text("mine")
    (shop / "AGENTS.md").symlink_to(target)
    with pytest.raises(ThreadnoteError, match="is a link"):
        exported(sync, shop, "Deploy with helm")
    assert not (shop / target).exists() or "helm" not in (shop / target).read_text()


def test_a_link_within_the_repository_is_followed(sync, shop):
    (shop / "CLAUDE.md").write_text("# Rules\n")
    (shop / "AGENTS.md").symlink_to("CLAUDE.md")
    exported(sync, shop, "Deploy with helm")
    assert "helm" in (shop / "CLAUDE.md").read_text()

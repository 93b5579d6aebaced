import pytest

RULES = "\n".join(f"- Keep rule {n} in mind while you write any module here." for n in range(14))


def lessons(subject, about, day):
    return (
        f"# Team Lessons: {subject}\n\n**Last Updated**: 2026-03-{day}\n\nThis file covers {about}."
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lessons("billing", "Stripe", "04"), lessons("search", "Solr", "09")),
        (lessons("billing", "tax", "04"), lessons("billing", "tax", "09")),
        ("# Ada\nCreator of the Java language.", "# Bo\nCreator of the PHP language."),
        ("## No Apologies\nBe brief.", "**No Apologies**: Never use apologies.\nBe brief."),
        (
            f"# C++ guide\nUse Doxygen to document public classes.\n{RULES}",
            f"# TypeScript guide\nUse JSDoc to document public classes.\n{RULES}",
        ),
    ],
)
def test_documents_from_one_template_do_not_conflict(sync, first, second):
    sync.remember(first)
    assert sync.remember(second).conflicts == ()


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("A mistyped subcommand gets {} 'Did you mean' suggestion", "no", "a"),
        ("Add changelog entries to CHANGES.{}", "rst", "md"),
        ("# Sessions\nDate: 2026-01-02\n\nSessions expire after {} minutes.\n" + RULES, 30, 60),
    ],
)
def test_one_subject_with_two_answers_conflicts(sync, form, one, other):
    first = sync.remember(form.format(one))
    assert [it.id for it in sync.remember(form.format(other)).conflicts] == [first.id]


def test_notes_on_different_files_are_on_different_subjects(sync):
    sync.remember("The timeout is 30 seconds", files=["mail.py"])
    assert sync.remember("The timeout is 5 seconds", files=["cart.py"]).conflicts == ()
    assert len(sync.remember("The timeout is 9 seconds", files=["cart.py"]).conflicts) == 1

import patmine
from patmine_authoring import reference
from support.paths import REPOSITORY_ROOT

PAGE = REPOSITORY_ROOT / "docs/reference.md"


def test_the_page_is_current():
    is_current = PAGE.read_text("utf-8") == reference(patmine.Registry())
    assert is_current, "run: patmine reference --output docs/reference.md"


def test_reference_lists_every_hook_and_only_built_in_components(cli):
    class External(patmine.Duplicates):
        """Not shipped."""

    before = cli("reference").out
    patmine.register(External)
    try:
        assert cli("reference").out == before
        assert "duplicates `external`\n\nNot shipped." in cli("reference", __name__).out
    finally:
        patmine.unregister(External)
    assert all(f"`{hook}()`" in before for hook in patmine.hooks.get_hook_specs())
    assert "| `width` | `int, >= 1` | `20` | Patterns refined at each level. |" in before
    assert "| `score(positives, negatives, all_positives, all_negatives)` | yes |" in before

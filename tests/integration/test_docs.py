import re

import pytest

import patmine
from support.doc_examples import FENCE_PATTERN, CodeBlock, ExampleRunner, iter_code_blocks
from support.paths import REPOSITORY_ROOT

README = REPOSITORY_ROOT / "README.md"
DOCS = sorted(REPOSITORY_ROOT.glob("docs/*.md"))
PAGES = [*sorted(REPOSITORY_ROOT.glob("*.md")), *DOCS]
OTHER_PAGES = [*REPOSITORY_ROOT.glob("examples/*/*.md"), *REPOSITORY_ROOT.glob("recipes/**/*.md")]


def get_page_name(page):
    return page.relative_to(REPOSITORY_ROOT).as_posix()


def read_prose(page):
    return FENCE_PATTERN.sub("", page.read_text(encoding="utf-8"))


def iter_anchors(page):
    """Yield the anchor that GitHub generates for each heading of `page`."""
    seen = []
    for heading in re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE):
        words = re.sub(r"\]\([^)]*\)", "", heading).lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen.count(anchor)}" if anchor in seen else anchor
        seen.append(anchor)


def iter_broken_links(page):
    for link in re.findall(r"\]\((?!https?://)([^)\s]+)", re.sub("`[^`]*`", "", read_prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in iter_anchors(target)):
            yield link


@pytest.fixture
def runner(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return ExampleRunner(capfd)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(iter_code_blocks(page))], ids=get_page_name
)
def test_page_examples_run_and_print_the_documented_output(page, runner):
    for block in iter_code_blocks(page):
        try:
            runner.run_block(block)
        except Exception as error:
            error.add_note(f"in the block at {get_page_name(page)}:{block.line}")
            raise
    assert not runner.unused_files


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("", "patmine run concepts\n"),
        ("python", "import patmine\n"),
        ("text", "printed by nothing\n"),
        ("sh", "patmine run concepts --data absent.csv\n"),
        ("sh", "false | cat\n"),
        ("console", "$ patmine run concepts --count\n0\n"),
        ("yaml", "extends: concepts\nconstraint: {}\n"),
        ("usage", "patmine schema [--out PATH]\n"),
    ],
)
def test_a_wrong_example_fails(kind, text, runner):
    with pytest.raises(AssertionError):
        runner.run_block(CodeBlock(1, kind, {}, text))


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=get_page_name)
def test_links_resolve(page):
    assert list(iter_broken_links(page)) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`: c\n[1](#a-b-c) [2](page.md#b) [3](absent.md) `[4](code)`")
    assert list(iter_broken_links(page)) == ["page.md#b", "absent.md"]


def test_the_readme_links_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", read_prose(README))) == {
        page.name for page in DOCS
    }


def test_every_recipe_has_a_page():
    text = "".join(
        read_prose(page) for page in PAGES if page.stem not in {"reference", "benchmarks"}
    )
    assert [
        p.stem for p in REPOSITORY_ROOT.glob("recipes/*.yaml") if f"`{p.stem}`" not in text
    ] == []


def test_every_command_has_its_usage():
    page = REPOSITORY_ROOT / "docs/recipes.md"
    documented = re.findall(r"^patmine (\S+)", next(iter_code_blocks(page)).text, re.MULTILINE)
    registered = {entry.name for entry in patmine.Registry().get_entries("command")}
    assert set(documented) == registered | set(patmine.hooks.BUILT_IN_COMMANDS)

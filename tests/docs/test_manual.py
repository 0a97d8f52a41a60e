"""The manual's examples run and show what they print, and its links lead somewhere."""

import doctest
import re

import pytest

from tests.docs.examples import PAGES, blocks, commands, run

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


def coarse(text):
    """A model's last digit can differ from one processor to another."""
    return re.sub(r"(\d\.\d)\d+", r"\1", text)


@pages_with("console")
def test_commands(page, folder):
    for block in blocks(page, "console"):
        for command, shown in commands(block):
            done = run(command, folder)
            assert done.returncode == 0 or shown.startswith("Error: "), done.stdout
            assert doctest.OutputChecker().check_output(
                coarse(shown), coarse(done.stdout), LOOSELY
            ), f"{command}printed:\n{done.stdout}"


@pages_with("pycon")
@pytest.mark.usefixtures("folder")
def test_python(page):
    text = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=LOOSELY).run(examples).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path, name) for path, name in targets if name and name not in anchors(path)] == []


def anchors(page):
    """What GitHub makes of each heading."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

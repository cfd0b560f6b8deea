"""The manual's examples: every `sql` and `python` block succeeds, and prints any `text` block straight after it."""

import re
import subprocess

import pytest

from harness import BINARY, ROOT, Tally
from python_examples import check_python_examples, python_examples

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"^```sql\n(.*?)^```\n(?:\s*^```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^```console\n\$ (tally [^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(pattern):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for match in pattern.finditer(text):
            line = text.count("\n", 0, match.start()) + 1
            yield pytest.param(*match.groups(), id=f"{page.name}:{line}")


@pytest.fixture
def workplace(tmp_path):
    """Has the examples, and room for what an example writes."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


@pytest.mark.parametrize(("sql", "expected"), list(examples(EXAMPLE)))
def test_sql_example(workplace, sql, expected):
    printed = Tally(cwd=workplace).output(sql, "table")
    assert expected is None or printed == expected


@pytest.mark.parametrize(("command", "expected"), list(examples(COMMAND)))
def test_command_example(workplace, command, expected):
    """A `console` block is one command, and all that it shows."""
    environment = {"PATH": f"{BINARY.parent}:/usr/bin:/bin"}
    done = subprocess.run(
        ["sh", "-c", f"{command} 2>&1"], cwd=workplace, env=environment, capture_output=True, check=False
    )
    assert done.stdout.decode() == expected


# The examples that start Ray are run by on_ray/local.py.
PYTHON_PAGES = [page for page in PAGES if python_examples(page) and page.name != "scale.md"]


@pytest.mark.parametrize("page", PYTHON_PAGES, ids=lambda page: page.name)
def test_python_examples(python, workplace, page):
    check_python_examples(page, lambda script: python(script, cwd=workplace))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []

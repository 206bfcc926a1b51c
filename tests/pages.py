"""Running the examples in a page of the docs."""

import re
import sys

from support import ROOT, environment, run

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PROGRAMS = {"bash": ["bash", "-euo", "pipefail"], "python": [sys.executable]}


def blocks(page, language):
    text = PAGES[page].read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def follow(page, folder, **variables):
    """Run the page's `bash` blocks in order, then its `python` blocks. Returns what they print."""
    env = environment(**variables)
    return "".join(
        run(*program, "-c", "\n".join(blocks(page, language)), cwd=folder, env=env)
        for language, program in PROGRAMS.items()
    )

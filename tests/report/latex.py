import shutil

import pytest
from support import run

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")


def compiled(source, folder):
    """Compile a document into `folder`, and return the log."""
    options = ["-halt-on-error", "-interaction=nonstopmode", f"-output-directory={folder}"]
    return run("pdflatex", *options, source.name, cwd=source.parent, errors="replace")

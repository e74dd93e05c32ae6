"""Each notebook runs, and is stored with the outputs of a clean run."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def verdicts(notebook):
    texts = [each.get("text") or each.data["text/plain"] for each in outputs(notebook)]
    return re.findall(r"\b(?:proved|refuted|supported|undecided|True|False)\b", "".join(texts))


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


@each_notebook
def test_it_runs_and_gives_the_stored_verdicts(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    stored, fresh = nbformat.read(path, 4), nbformat.read(path, 4)
    NotebookClient(fresh, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert verdicts(fresh) == verdicts(stored)
    assert pictures(fresh) == pictures(stored) > 0


@each_notebook
def test_stored_outputs_are_from_one_clean_run(path):
    notebook = nbformat.read(path, 4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    # A warning or a traceback would show a path on the machine that ran it.
    assert [each for each in outputs(notebook) if "traceback" in each or each.get("name") == "stderr"] == []

import pytest

from doc_examples import examples

EXAMPLES = examples(in_slicer=True)


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(page, scans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    baseline, followup = scans
    names = {"baselineNode": baseline, "followupNode": followup}
    exec(EXAMPLES[page], names)
    assert names["logic"].transformNode

import re

from support import ROOT


def test_every_experiment_writes_its_table_and_plot(recipe, data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "recipes/papers")
    recipe("papers", data_folder=data, output_folder=tmp_path / "out", prefixes=[15], snrs=[20])
    page = (tmp_path / "out/results.md").read_text()
    assert len(re.findall("^## ", page, re.MULTILINE)) == 12
    assert sorted(re.findall(r"\((\w+\.png)\)", page)) == sorted(
        path.name for path in (tmp_path / "out").glob("*.png")
    )
    assert "nan" not in page
    oracle, random = (
        float(re.search(rf"\| {name} \|.*?\| ([\d.]+)", page)[1]) for name in ("oracle", "random")
    )
    assert oracle <= random

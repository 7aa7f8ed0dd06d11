def rows(folder):
    lines = (folder / "table.md").read_text().splitlines()[2:]
    return {cells[0]: cells[1:] for cells in (line.strip("| ").split(" | ") for line in lines)}


def test_each_embedding_is_crossed_with_each_clustering(recipe, data, tmp_path, campplus):
    recipe("compare", data_folder=data, output_folder=tmp_path / "out", embedding=campplus, num_speakers=2)
    table = rows(tmp_path / "out")
    crossed = {
        f"{a} + {b}" for a in ("supervector", "neural", "fusion") for b in ("spectral", "agglomerative")
    }
    assert set(table) == crossed | {"default preset", "hybrid preset", "spectral preset"}
    assert {cells[1] for cells in table.values()} == {
        "0.0 (0.0–0.0)"
    }  # the same speech, so nothing is missed
    assert all(float(table[name][0].split()[0]) < 15 for name in crossed)
    assert (tmp_path / "out/error_against_cost.png").read_bytes().startswith(b"\x89PNG")


def test_without_a_neural_model_and_with_our_detector(recipe, data, tmp_path):
    recipe("compare", data_folder=data, output_folder=tmp_path / "out", reference_speech=False)
    table = rows(tmp_path / "out")
    assert len(table) == 4
    assert table["supervector + spectral"][1:3] == table["default preset"][1:3]

from tlrl_embedded.cli.progress import ProgressBar


def test_large_totals_fit_a_standard_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with ProgressBar("Training two-layer on sim") as bar:
        bar.on_progress(6_000_000, 10_000_000, 0.35)
    assert "6000000/10000000 episodes, 35% success" in capsys.readouterr().err

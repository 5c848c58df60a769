"""The core behind its stream of requests."""


def test_the_counters_wait_for_an_update_that_outlasts_its_row(cli):
    run = cli.json("train and --tables 2 --weight-format Q2.0 --epochs 6 --simulator pysim")
    assert run["saturations"] > 0
    assert run["matches_golden_model"]

import json
import os
import socket
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import hitmiss as hm
from hitmiss.analysis import shortlist
from tests.engines.cases import assert_filters_and_census, assert_same_costs, assert_same_families
from tests.tally.cases import assert_same

EVERYTHING = {"y_score": "p_spam", "sample_weight": "weight", "cluster": "user", "by": "site"}


@pytest.fixture(scope="module")
def client(require):
    require(find_spec("distributed"), "the dask extra is not installed")
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            # Without a dashboard it still serves a few HTTP routes, so give those a free port.
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def spread(client):
    import dask.dataframe as dd

    return dd.from_pandas


def test_dask_agrees_with_one_machine(spread, rows):
    report = hm.evaluate("label", data=spread(rows, npartitions=20), **EVERYTHING)
    assert_same(report, hm.evaluate("label", data=rows, **EVERYTHING))


def test_classes_are_merged_as_on_one_machine(spread, rows):
    assert_same_families(spread, rows, 5)


def test_a_map_is_that_of_one_machine(spread, rows):
    label, half = rows["label"].mask(rows.index % 5 == 0, "other"), (1 - rows["p_spam"]) / 2
    rows = rows.assign(label=label, p_ham=half, p_other=half)
    options = {"sample_weight": "weight", "cluster": "user", "method": "platt"}
    frames = spread(rows, npartitions=7), rows
    there, here = (hm.calibrate("label", "p_*", data=data, **options) for data in frames)
    assert there.map == here.map
    assert there.to_flat() == pytest.approx(here.to_flat())


def test_unlabelled_rows_are_adjusted_as_on_one_machine(spread, rows):
    rows = rows.assign(label=rows["label"].where((rows["p_spam"] > 0.6) | (rows.index % 9 == 0)))
    frame, options = spread(rows, npartitions=7), {"missing": "adjust", **EVERYTHING}
    assert_same(*(hm.evaluate("label", data=data, **options) for data in (frame, rows)))
    options["sampled"] = "by-prediction"
    there, here = (hm.estimate_rate("label", data=data, **options) for data in (frame, rows))
    assert there.to_flat() == pytest.approx(here.to_flat())


@pytest.mark.parametrize("held", [0, shortlist.HELD_BYTES])
def test_mistakes_are_those_of_one_machine(spread, rows, monkeypatch, held):
    import dask

    here = hm.evaluate(data=rows, show_errors=9)
    monkeypatch.setattr(shortlist, "HELD_BYTES", held)
    with dask.config.set(scheduler="synchronous"):  # so that tasks see the patch
        report = hm.evaluate(data=spread(rows, npartitions=11), show_errors=9)
    assert report.mistakes == tuple(replace(each, index=None) for each in here.mistakes)


def test_the_search_is_that_of_one_machine(spread, rows):
    rows = rows.assign(p_spam=rows["p_spam"].where(rows["site"] == "a", 1 - rows["p_spam"]))
    search, here = (hm.find_slices(data=data) for data in (spread(rows, npartitions=11), rows))
    assert search.found[0].where == {"site": "b"}
    assert search.to_dict() == here.to_dict()


def test_columns_are_found_past_empty_partitions(spread, rows):
    frame = spread(rows.assign(at=np.arange(len(rows))), npartitions=10)
    tally = hm.Tally(data=frame[frame["at"] >= 1000])
    assert_same(hm.evaluate(tally), hm.evaluate(data=rows[1000:]))
    with pytest.raises(hm.InputError, match="no rows"):
        hm.evaluate(data=frame[frame["at"] < 0])


def test_bad_rows_are_counted_over_all_partitions(spread, rows):
    frame = spread(rows.assign(p_spam=rows["p_spam"].mask(rows.index % 1000 == 304)), 10)
    with pytest.raises(hm.InputError, match=r"^3 rows of the data .*row 5 of partition 1\)"):
        hm.evaluate(data=frame)
    assert hm.evaluate(data=frame, missing="drop").rows == 2997


def test_what_a_cluster_cannot_do_is_refused(spread, rows):
    frame = spread(rows, npartitions=2)
    with pytest.raises(hm.InputError, match="Did you mean 'label'"):
        hm.evaluate("lable", data=frame)
    with pytest.raises(hm.InputError, match="sample_weight holds values"):
        hm.evaluate(data=frame, sample_weight=np.ones(len(rows)))
    with pytest.raises(hm.InputError, match="Dask"):
        hm.evaluate(frame["label"], y_score=frame["p_spam"])


def test_files_are_read_by_a_running_cluster(client, rows, cli, tmp_path):
    for at in range(0, len(rows), 300):
        rows[at : at + 300].to_parquet(tmp_path / f"part-{at}.parquet")
    remote = f"'part-*.parquet' --by site --scheduler {client.scheduler.address}"
    local = json.loads(cli("report 'part-*.parquet' --by site --json").out)
    assert json.loads(cli(f"report {remote} --json").out) == local
    for command in ("errors", "slices", "report --show-errors 3"):
        here = f"{command} 'part-*.parquet' --json"
        there = cli(f"{here} --scheduler {client.scheduler.address}")
        assert json.loads(there.out) == json.loads(cli(here).out)
    assert cli(f"tally {remote} -o all.tally").status == 0
    assert json.loads(cli("report all.tally --json").out) == local

    rows.assign(label=None).to_parquet(tmp_path / "part-9999.parquet")
    assert "Use --missing drop" in cli(f"report {remote}").err  # worded on a worker

    rows.drop(columns="note").to_parquet(tmp_path / "part-9999.parquet")
    failed = cli(f"report {remote}")
    assert failed.status == 2
    assert "part-9999.parquet does not have the same columns" in failed.err


def test_workers_read_partition_folders_as_columns(client, rows, cli, tmp_path):
    rows.to_parquet(tmp_path / "table", partition_cols=["site"])
    (tmp_path / "table" / "part-0.parquet").touch()
    local = json.loads(cli("report table --by site --json").out)
    assert set(local["slices"]["site"]) == set(rows["site"])
    remote = cli(f"report table --by site --json --scheduler {client.scheduler.address}")
    assert json.loads(remote.out) == local


def test_a_scheduler_that_does_not_answer_is_bad_input(client, rows, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("hitmiss.engines.dask.CONNECT_SECONDS", 0.3)
    rows.to_parquet(tmp_path / "p.parquet")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = cli(f"report p.parquet --scheduler tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert result.status == 2
    assert "no Dask scheduler answers" in result.err


def test_a_worker_that_dies_in_mid_run_changes_no_count(client, spread, rows, tmp_path):
    def die_once(frame):
        begun = len(list(tmp_path.iterdir()))
        (tmp_path / f"{frame.index[0]}-{os.getpid()}").touch()
        if begun >= 12:
            try:
                (tmp_path / "died").touch(exist_ok=False)
            except FileExistsError:
                return frame
            os._exit(1)
        return frame

    frame = spread(rows, npartitions=24)
    report = hm.evaluate(data=frame.map_partitions(die_once, meta=frame))
    assert (tmp_path / "died").exists()
    assert len(list(tmp_path.iterdir())) > 1 + 24  # so some partition was read twice
    assert_same(report, hm.evaluate(data=rows))


def test_a_score_that_only_later_partitions_have_is_found(spread, rows):
    spam = rows["label"] == "spam"
    late = rows[["label", "user"]].assign(
        prediction=rows["label"], score=rows["p_spam"].where(spam)
    )
    with pytest.raises(hm.InputError, match=f"^{(~spam).sum():,} rows .* no value in 'score'"):
        hm.evaluate(data=spread(late, 4))


@pytest.mark.parametrize("number", [float, np.float64])
def test_a_column_of_dicts_keeps_its_scores(spread, rows, number):
    scores = [{"ham": number(1 - p), "spam": number(p)} for p in rows.p_spam]
    frame = rows[["label"]].assign(prediction=rows.label, scores=scores, note="{'a': b}")
    report = hm.evaluate(data=spread(frame, npartitions=3))
    assert "roc_auc" in report.metrics
    assert_same(report, hm.evaluate(data=frame))


def test_workers_that_die_or_are_gone_are_named(require, rows):
    require(find_spec("distributed"), "the dask extra is not installed")
    import dask
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    frame = dd.from_pandas(rows, npartitions=2)
    fatal = frame.map_partitions(lambda part: os._exit(1), meta=rows[:0])
    scheduler = {"dashboard": False, "allowed_failures": 0}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": scheduler}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster, Client(cluster):
        with pytest.raises(hm.ResourceError, match="took down"):
            hm.evaluate(data=fatal)
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        with (
            dask.config.set({"distributed.scheduler.no-workers-timeout": "500ms"}),
            pytest.raises(hm.ResourceError, match=r"no workers for 0\.5 seconds"),
        ):
            hm.evaluate(data=frame)


def test_filters_and_the_census_span_partitions(spread):
    assert_filters_and_census(spread)


def test_a_scheduler_compares_the_columns_of_files(client, rows, tmp_path):
    table = rows.assign(old=rows.label[::-1].to_numpy(), new=rows.label.shift(40).bfill())
    for shard in range(2):
        table[shard::2].to_csv(tmp_path / f"{shard}.csv", index=False)
    asked = {"y_true": "label", "y_pred": ["old", "new"], "data": str(tmp_path / "*.csv")}
    spread = hm.compare(**asked, scheduler=client.scheduler.address)
    assert spread.to_dict() == hm.compare(**asked).to_dict()


def test_costs_are_those_of_one_machine(spread, rows):
    assert_same_costs(spread(rows, npartitions=5), rows)

"""`with_mentions` on a real master with two workers: make check-spark."""

import re
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import pytest
from conftest import EXPORTED, ROOT
from served import STORY, until

import tfmd as package
from tfmd.corpora.sample import read_sample
from tfmd.spark import with_mentions

pytestmark = pytest.mark.spark

TASK_CORES = 2
SENTENCES = [" ".join(s) for part in read_sample().values() for d in part for s in d.sentences]
TEXTS = [STORY, "", *(" ".join(SENTENCES[n : n + 3]) for n in range(40))]


@pytest.fixture(scope="module")
def clusters():
    return runpy.run_path(str(ROOT / "benchmarks" / "spark_cluster.py"))


@pytest.fixture(scope="module")
def cluster(clusters, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with clusters["running_cluster"](folder, TASK_CORES, TASK_CORES) as running:
        yield running


def frame_of(cluster, values, kind="string", parts=4):
    rows = cluster.spark.sparkContext.parallelize(list(enumerate(values)), parts)
    frame = cluster.spark.createDataFrame(rows, f"id int, text {kind}")
    return frame.selectExpr("*", "spark_partition_id() as part")


def assert_as_one_process(rows, texts, **options):
    """It is given each partition's texts together, since a batch's padding moves int8 scores."""
    assert [row.id for row in rows] == list(range(len(texts)))
    detector, parts = package.load(**options), groupby(rows, key=lambda row: row.part)
    documents = [d for _, part in parts for d in detector.pipe(texts[row.id] for row in part)]
    assert any(document.mentions for document in documents)
    for row, document in zip(rows, documents, strict=True):
        entities = document.entities if document.clusters else []
        entity = {mention.span: e.id for e in entities for mention in e.mentions}
        assert row.mentions_error is None
        for found, wanted in zip(row.mentions, document.mentions, strict=True):
            fields = found.asDict()
            assert fields.pop("entity") == entity.get(wanted.span)
            assert fields == pytest.approx({key: getattr(wanted, key) for key in fields}, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"types": ["person"], "singletons": True, "chains": True}])
def test_it_gives_the_mentions_of_one_process(cluster, options):
    found = with_mentions(frame_of(cluster, TEXTS), "text", **options)
    assert found.columns == ["id", "text", "part", "mentions", "mentions_error"]
    assert_as_one_process(found.collect(), TEXTS, **options)


def test_a_null_gives_a_null_and_a_refused_row_its_error(cluster):
    from pyspark.sql.functions import col, repeat, when

    frame = frame_of(cluster, [None, b"caf\xe9", b"Ada ran.", b"a"], "binary", parts=1)
    text = col("text").cast("string")
    text = when(col("id") == 3, repeat(text, col("id") * 33_333_334)).otherwise(text)
    found = with_mentions(frame, text, output="my.found").drop("text").collect()
    null, latin, good, long = ((row["my.found"], row["my.found_error"]) for row in found)
    assert null == (None, None) and (good[0][0].text, good[1]) == ("Ada", None)
    assert latin[0] is None and "byte 3 is no UTF-8" in latin[1]
    assert long[0] is None and "over the limit" in long[1]


def test_it_takes_tokens_and_no_rows(cluster):
    texts = [[["Ada", "ran"], ["Zoë", "fell"]], []]
    frame = frame_of(cluster, texts, "array<array<string>>")
    assert_as_one_process(with_mentions(frame).collect(), texts)
    assert with_mentions(frame.where("id < 0")).collect() == []


def test_a_users_model_reaches_workers_that_cannot_see_its_folder(cluster):
    found = with_mentions(frame_of(cluster, TEXTS), model=shutil.copytree(EXPORTED, Path("mine")))
    shutil.rmtree("mine")
    assert_as_one_process(found.collect(), TEXTS, model=EXPORTED)


def test_a_worker_opens_the_model_once_with_the_tasks_cores(cluster):
    from pyspark.sql.functions import pandas_udf

    @pandas_udf("array<string>")  # an RDD's function would run in other processes
    def open_models(ids):
        import uuid

        from tfmd.integrations.spark import worker

        ours = [detector for (key, _), detector in worker._open.items() if "0.456" in key]
        marks = [vars(detector).setdefault("mark", uuid.uuid4().hex) for detector in ours]
        threads = [str(detector.stages[0].model.options.threads) for detector in ours]
        return ids.map(lambda _: marks + threads)

    def after_a_job():
        frame = frame_of(cluster, TEXTS[:8], parts=8)
        with_mentions(frame, threshold=0.456).collect()
        return {tuple(found) for (found,) in frame.select(open_models("id")).collect() if found}

    first, second = after_a_job(), after_a_job()
    assert first and first <= second
    assert {threads for _, threads in first} == {str(TASK_CORES)}


def test_the_model_runs_once_however_the_result_is_used(cluster, capsys):
    found = with_mentions(frame_of(cluster, TEXTS)).where("mentions_error is null")
    found.selectExpr("id", "size(mentions)", "inline(mentions)").explain()
    assert capsys.readouterr().out.count("ArrowEvalPython") == 1


def test_a_mistake_shows_at_the_call(cluster):
    frame = frame_of(cluster, TEXTS)
    for arguments, cause in [
        ({"column": "txt"}, "did you mean 'text'"),
        ({"column": "id"}, "holds int"),
        ({"output": "ID"}, "has a column 'ID' already"),
        ({"treshold": 0.5}, "did you mean 'threshold'"),
        ({"model": "nowhere"}, "no model's folder or name"),
        ({"given_mentions": True}, "leave out given_mentions"),
    ]:
        with pytest.raises(package.TfmdError, match=cause):
            with_mentions(frame, **arguments)


def test_the_manuals_code_prints_what_it_shows(cluster, capsys):
    page = (ROOT / "docs" / "spark.md").read_text("utf-8")
    (code,), (shown,) = (re.findall(rf"(?ms)^~~~{x}\n(.*?)^~~~$", page) for x in ("python", "text"))
    exec(code, {})
    assert capsys.readouterr().out.strip() == shown.strip()


def test_it_gives_the_same_when_a_worker_is_killed_midway(cluster, clusters):
    """It comes last, since it leaves one worker."""
    spark, texts, parts = cluster.spark, TEXTS * 12, 24
    found = with_mentions(frame_of(cluster, texts, parts=parts))
    tracker = spark.sparkContext.statusTracker()

    def is_midway():
        stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
        return next((s for s in stages if s.numCompletedTasks >= 4 and s.numActiveTasks == 2), None)

    with ThreadPoolExecutor(1) as pool:
        rows = pool.submit(found.collect)
        stage = until(is_midway)
        clusters["kill"](cluster.workers[0])
        assert_as_one_process(rows.result(), texts)
    assert until(lambda: tracker.getStageInfo(stage.stageId).numFailedTasks, patience=30)

"""Jobs: they are recorded, resumed, cancelled, taken in turn, and held to a budget."""

import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from anamnesis import Cancelled, InvalidInput, Memory, ModelUnavailable, NotFound, UnreadableHistory
from anamnesis.settings import data_folder
from tests.helpers import (
    COMMAND,
    eventually,
    everything_stored,
    line,
    run,
    sql,
    texts,
    write_lines,
)
from tests.provider import Fails, Says, turns_in
from tests.server import client, serving
from tests.test_upkeep import RUNS, chatter


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("anamnesis.jobs.importing.BATCH_MESSAGES", 2)
    monkeypatch.setattr("anamnesis.jobs.learning.BATCH_MESSAGES", 2)
    monkeypatch.setattr("anamnesis.jobs.run.BEAT_SECONDS", 0.02)
    monkeypatch.setattr("anamnesis.jobs.running.POLL_SECONDS", 0.02)


def history(folder, questions=5):
    asked = [
        line(f"What is {n} squared?", f"2024-02-01T{n // 60:02}:{n % 60:02}", f"q{n}")
        for n in range(questions)
    ]
    return write_lines(folder / "h.jsonl", [line("I keep axolotls."), *asked])


def of_kind(memory, kind):
    return [job for job in memory.jobs.list() if job.kind == kind]


def test_an_import_is_a_job_with_its_report_and_without_the_persons_words(tmp_path, db, memory):
    report = memory.import_history(history(tmp_path))
    (job,) = of_kind(memory, "import")
    assert (job.state, job.report, job.done, job.total) == ("done", report, 6, 6)
    assert memory.jobs.watch(job.id) == job
    assert not any(each in str(sql(db, "SELECT * FROM jobs")) for each in ("axolotl", "h.jsonl"))
    with pytest.raises(NotFound):
        memory.as_user("other").jobs.cancel(job.id)


def test_watching_runs_a_job_that_no_worker_has_and_raises_its_failure(tmp_path, local):
    job = local.jobs.start("import", history(tmp_path))
    assert (job.state, local.stats().messages) == ("queued", 0)
    assert local.jobs.watch(job.id).report.new_beliefs == 1
    (tmp_path / "bad.json").write_text('{"a": 1}')
    job = local.jobs.start("import", tmp_path / "bad.json")
    for _ in range(2):
        with pytest.raises(UnreadableHistory, match="known format"):
            local.jobs.watch(job.id)
    assert local.jobs.get(job.id).state == "failed"


@pytest.mark.parametrize("arguments", [("import",), ("read", "file"), ("scrub",)])
def test_a_job_that_cannot_be_started_is_refused(local, arguments):
    with pytest.raises(InvalidInput):
        local.jobs.start(*arguments)
    assert local.jobs.list() == []


def test_a_cancelled_import_stops_and_keeps_what_it_did(tmp_path, db, memory):
    def cancel(stage, done, total):
        with Memory(db) as other:
            other.jobs.cancel(of_kind(other, "import")[0].id)
        threading.Event().wait(0.1)

    with pytest.raises(Cancelled):
        memory.import_history(path := history(tmp_path, 21), progress=cancel)
    assert of_kind(memory, "import")[0].state == "cancelled"
    assert 0 < (stored := memory.stats().messages) < 22
    assert memory.import_history(path, read=False).new_messages == 22 - stored


@pytest.mark.parametrize("stage", ["indexing", "reading"])
def test_erasing_a_user_stops_their_import_and_leaves_nothing(tmp_path, db, monkeypatch, stage):
    monkeypatch.setattr("anamnesis.jobs.run.BEAT_SECONDS", 60)  # The writes alone must refuse.

    def erase(now, done, total):
        if now == stage:
            with Memory(db, user="ulrike") as other:
                other.erase_user()

    with Memory(db, user="ulrike") as memory:
        with pytest.raises(Cancelled):
            memory.import_history(history(tmp_path), progress=erase)
        assert memory.stats().messages == 0
    assert not any(each in everything_stored(db) for each in (b"ulrike", b"squared", b"axolotl"))


def test_one_users_jobs_run_one_at_a_time_and_anothers_do_not_wait(tmp_path, memory):
    path, stages, has_waited = history(tmp_path, 1), [], threading.Event()

    def second(stage, done, total):
        stages.append(stage)
        has_waited.set()

    with ThreadPoolExecutor(1) as pool:
        waiting = []

        def first(stage, done, total):
            if not waiting:
                waiting.append(pool.submit(memory.import_history, path, False, progress=second))
                assert has_waited.wait(10)
                assert memory.as_user("other").import_history(path, False).new_messages == 2
                assert set(stages) == {"waiting for another job"}

        memory.import_history(path, False, progress=first)
        assert waiting[0].result().known_messages == 2


def test_a_long_job_gives_way_to_another_users_and_its_counts_add_up(tmp_path, memory, monkeypatch):
    monkeypatch.setattr("anamnesis.jobs.run.SLICE_SECONDS", 0)
    large, small = memory.as_user("large"), memory.as_user("small")
    large.import_history(history(tmp_path, 11), read=False)
    small.import_history(history(tmp_path, 0), read=False)
    first, second = large.jobs.start("read"), small.jobs.start("read")
    with memory.jobs.worker(threads=1):
        first, second = large.jobs.watch(first.id), small.jobs.watch(second.id)
    assert second.finished_at < first.finished_at
    assert (first.report.read, first.report.new_beliefs, first.report.unread) == (12, 1, 0)


@pytest.mark.slow
def test_a_killed_workers_job_is_finished_by_another(tmp_path, db, memory):
    job = memory.jobs.start("import", history(tmp_path, 130))
    with subprocess.Popen([*COMMAND, "worker", "--db", db], stderr=subprocess.DEVNULL) as worker:
        eventually(memory.beliefs, 60)
        worker.kill()
    assert memory.jobs.get(job.id).state == "running"
    sql(db, "UPDATE jobs SET held_until = created_at")
    with memory.jobs.worker():
        report = memory.jobs.watch(job.id).report
    assert (report.new_messages, report.unread) == (131, 0)
    assert [(each.text, each.mention_count) for each in memory.beliefs()] == [
        ("I keep axolotls", 1)
    ]


def test_a_job_that_keeps_killing_its_process_is_given_up(tmp_path, file_db, local):
    job = local.jobs.start("import", history(tmp_path))
    sql(file_db, "UPDATE jobs SET state = 'running', attempts = 3, held_until = created_at")
    with local.jobs.worker():
        assert "died 3 times" in eventually(lambda: local.jobs.get(job.id).error)


def test_resuming_from_an_earlier_count_is_not_taken_for_progress(tmp_path, file_db, local):
    local.import_history(history(tmp_path, 3), read=False)
    job, seen = local.jobs.start("read"), []
    sql(file_db, """UPDATE jobs SET attempts = 2, report = '{"read": 9, "usage": null}'""")

    def note(stage, done, total):
        time.sleep(0.2)
        seen.append((done, *sql(file_db, f"SELECT attempts FROM jobs WHERE id = '{job.id}'")[0]))

    local.jobs.watch(job.id, note)
    assert seen[:2] == [(9, 3), (11, 1)]


def test_a_worker_with_another_reader_leaves_a_job_alone(file_db, local, provider):
    local.add_message("I keep bees", read=False)
    job = local.jobs.start("read")
    with Memory(file_db, reader="openai:m", base_url=provider.url) as remote, remote.jobs.worker():
        remote.jobs.watch(remote.jobs.start("consolidate").id)
    assert (local.jobs.get(job.id).state, provider.requests) == ("queued", [])


def test_upkeep_that_a_write_queued_sends_nothing_to_the_workers_provider(
    tmp_path, file_db, local, provider
):
    local.import_history(chatter(tmp_path, RUNS))
    sql(file_db, "UPDATE jobs SET due_at = created_at")
    with Memory(file_db, reader="openai:m", base_url=provider.url) as remote:
        remote.jobs.watch(of_kind(remote, "consolidate")[0].id)
    assert (len(local.beliefs()), provider.requests) == (1, [])


def test_an_erasure_takes_waiting_uploads_and_the_names_in_reports(tmp_path, file_db, local):
    path = write_lines(tmp_path / "h.jsonl", [line("Hello", "2099-01-01", "clinic-visit")])
    assert "clinic-visit" in local.import_history(path, read=False).problems[0]
    local.erase_conversation("clinic-visit")
    assert b"clinic-visit" not in everything_stored(file_db)
    with local.jobs.upload() as upload:
        upload.write_bytes(path.read_bytes())
        local.jobs.start("import", upload.parent)
    local.erase_user()
    assert not upload.exists()


def test_upkeep_is_queued_by_a_write_and_then_rests(db, memory):
    memory.as_user("idle").stats()
    for _ in range(2):
        memory.remember("I love jazz", "2020-01-01")
    assert (len(of_kind(memory, "consolidate")), memory.as_user("idle").jobs.list()) == (1, [])
    sql(db, "UPDATE jobs SET due_at = created_at")
    with memory.jobs.worker():
        done = memory.jobs.watch(of_kind(memory, "consolidate")[0].id)
    assert "fading" in {each.action for each in memory.audit()}
    memory.remember("I love jazz")
    assert of_kind(memory, "consolidate")[0].due_at == done.finished_at + timedelta(hours=24)


def test_each_user_has_a_meter_and_a_budget_of_their_own(tmp_path, db, provider, monkeypatch):
    provider.answer = lambda _: Says({"claims": []})
    monkeypatch.setenv("ANAMNESIS_BUDGET", "0.02")
    options = {"reader": "openai:m", "base_url": provider.url, "price": "10/1", "concurrency": 1}
    path = history(tmp_path, 19)
    with Memory(db, **options) as memory, ThreadPoolExecutor(2) as pool:
        users = [memory.as_user(name) for name in "ab"]
        reports = list(pool.map(lambda each: each.import_history(path), users))
        assert sum(each.usage.requests for each in reports) == len(provider.requests)
        for user, report in zip(users, reports, strict=True):
            assert 0 < report.usage.cost <= 0.02 and 0 < report.unread < 20
            assert "budget" in report.problems[0]
            assert of_kind(user, "import")[0].usage == report.usage
        assert users[0].reread().usage.requests == 0
        with pytest.raises(ModelUnavailable, match="budget"):
            users[0].add_message("I keep bees")


def test_an_upload_is_a_job_that_rest_lists_and_its_file_is_removed(tmp_path, local):
    with serving(local) as site, client(site, local.tokens.create().token) as http:
        answer = http.post("/api/v1/imports", content=history(tmp_path).read_bytes())
        job = http.get(answer.headers["location"]).json()
        assert job["report"] == json.loads(answer.text.splitlines()[-1])["report"]
        assert job in http.get("/api/v1/jobs").json()["items"]
        (upkeep,) = of_kind(local, "consolidate")
        assert http.post(f"/api/v1/jobs/{upkeep.id}/cancel").json()["state"] == "cancelled"
        started = http.post("/api/v1/jobs", json={"kind": "reread"})
        assert (started.status_code, local.jobs.watch(started.json()["id"]).state) == (202, "done")
    assert texts(local.beliefs()) == ["I keep axolotls"]
    assert [path for path in data_folder().rglob("*") if path.is_file()] == []


@pytest.fixture
def llm_options(provider):
    provider.answer = lambda _: Says({"claims": []})
    return {"reader": "openai:m", "base_url": provider.url, "price": "10/1", "concurrency": 1}


def asked_of(provider):
    return [turn["person"] for request in provider.requests for turn in turns_in(request)]


def test_a_worker_without_a_budget_keeps_to_the_jobs(tmp_path, file_db, llm_options, monkeypatch):
    with Memory(file_db, **llm_options) as worker:
        monkeypatch.setenv("ANAMNESIS_BUDGET", "0.02")
        with Memory(file_db, **llm_options) as server:
            first, second = (server.jobs.start("import", history(tmp_path, 19)) for _ in range(2))
        assert 0 < worker.jobs.watch(first.id).usage.cost <= 0.02
        assert worker.jobs.watch(second.id).usage is None


def test_the_job_after_a_cancelled_one_waits_and_nothing_is_paid_twice(
    tmp_path, db, provider, llm_options
):
    may_answer = threading.Event()
    provider.answer = lambda _: may_answer.wait(20) and Says({"claims": []})
    with Memory(db, **llm_options) as memory, memory.jobs.worker():
        memory.import_history(history(tmp_path, 2), read=False)
        first = memory.jobs.start("read")
        eventually(lambda: provider.requests)
        memory.jobs.cancel(first.id)
        second = memory.jobs.start("read")
        time.sleep(0.5)
        assert (memory.jobs.get(second.id).state, len(provider.requests)) == ("queued", 1)
        may_answer.set()
        second, first = memory.jobs.watch(second.id), memory.jobs.get(first.id)
    assert (first.state, first.usage.requests, first.report.unread) == ("cancelled", 1, 2)
    assert (second.usage.requests, len(set(asked_of(provider)))) == (2, 3)


def test_reading_with_an_llm_gives_way_and_tries_a_failed_message_once(
    tmp_path, file_db, provider, llm_options, monkeypatch
):
    monkeypatch.setattr("anamnesis.jobs.run.SLICE_SECONDS", 0)
    provider.answer = lambda request: Says("?" if "squared" in str(request) else {"claims": []})
    with Memory(file_db, **llm_options) as memory:
        users = memory.as_user("large"), memory.as_user("small")
        users[0].import_history(history(tmp_path, 5), read=False)
        users[1].import_history(write_lines(tmp_path / "s", [line("I keep bees.")]), read=False)
        started = [each.jobs.start("read") for each in users]
        with memory.jobs.worker(threads=1):
            large, small = (u.jobs.watch(job.id) for u, job in zip(users, started, strict=True))
    assert small.finished_at < large.finished_at
    assert (large.report.read, large.report.failed_reads, large.report.unread) == (1, 5, 5)
    assert (large.done, large.total, len(provider.requests)) == (6, 6, 7)


def test_a_providers_error_is_shown_and_its_words_are_not_stored(
    tmp_path, file_db, provider, llm_options
):
    provider.answer = lambda request: Fails(400, f"Cannot take «{turns_in(request)[0]['person']}»")
    with Memory(file_db, **llm_options) as memory:
        assert "axolotls" in memory.import_history(history(tmp_path, 0)).problems[0]
        (problem,) = of_kind(memory, "import")[0].report.problems
    assert problem == "Could not read 1 message: the server answered 400."


def test_an_upload_goes_when_another_machine_erases_its_user(tmp_path, file_db, local):
    def erase(stage, done, total):
        with pytest.MonkeyPatch.context() as patch, Memory(file_db) as other:
            patch.setattr("platform.node", lambda: "another")
            patch.setattr("anamnesis.jobs.uploads.data_folder", lambda: tmp_path / "another")
            assert "another machine" in other.erase_user().pending
        assert running.exists()

    def uploaded():
        with local.jobs.upload() as file:
            file.write_bytes(history(tmp_path).read_bytes())
            return file, local.jobs.start("import", file.parent)

    (running, first), (waiting, _) = uploaded(), uploaded()
    with pytest.raises(Cancelled):
        local.jobs.watch(first.id, erase)
    assert not running.exists()
    with local.jobs.worker():
        eventually(lambda: not waiting.exists())


def test_a_job_whose_machine_is_gone_is_shown_as_waiting_and_then_fails(tmp_path, file_db, local):
    job = local.jobs.start("import", history(tmp_path))
    sql(file_db, "UPDATE jobs SET state = 'running', machine = 'gone', held_until = created_at")
    assert local.jobs.get(job.id).state == "queued"
    sql(file_db, "UPDATE jobs SET held_until = '2020-01-01 00:00:00.000000'")
    with local.jobs.worker(), pytest.raises(UnreadableHistory, match="upload them again"):
        local.jobs.watch(job.id)


def test_watching_names_the_reader_that_a_job_waits_for(file_db, local, llm_options, caplog):
    with Memory(file_db, **llm_options) as remote:
        job = remote.jobs.start("read")
    with pytest.raises(Cancelled):
        local.jobs.watch(job.id, lambda *_: local.jobs.cancel(job.id))
    assert "a worker with --reader openai:m --judge" in caplog.text


def test_a_server_leaves_the_scrub_to_a_worker(db, memory):
    bees = memory.remember("I keep bees")
    with memory.jobs.worker(users="none"):
        assert "erasure holds" in memory.erase(bees.id).pending
    assert [each.check for each in memory.doctor()] == ["scrub"]
    with memory.jobs.worker():
        eventually(lambda: of_kind(memory, "scrub")[0].state == "done")
    assert (b"bees" in everything_stored(db), memory.doctor()) == (False, [])


def test_added_turns_say_what_they_changed_or_are_read_in_a_job(memory):
    berlin = memory.remember("I live in Berlin")
    asked = {"role": "assistant", "content": "Any news?"}
    addition = memory.add([asked, {"role": "user", "content": "I moved to Porto."}])
    assert addition.messages == memory.conversation("default").messages
    assert (texts(addition.added), [b.id for b in addition.ended]) == (
        ["I moved to Porto"],
        [berlin.id],
    )
    assert memory.add([{"role": "user", "content": "I keep bees."}], "b", wait=False).added == []
    assert memory.jobs.watch(of_kind(memory, "read")[0].id).report.new_beliefs == 1
    for bad in ([], "text", [{"role": "user"}], [asked, {"role": "robot", "content": "x"}]):
        with pytest.raises(InvalidInput):
            memory.add(bad)
    assert memory.stats().messages == 4


def test_the_commands_list_watch_and_cancel(tmp_path, file_db, local):
    job = local.jobs.start("import", history(tmp_path), read=False)
    assert "import: queued" in run("jobs", "list", "--db", file_db).stdout
    assert "6 new" in run("jobs", "watch", job.id, "--db", file_db).stdout
    (upkeep,) = of_kind(local, "consolidate")
    assert "consolidate: cancelled" in run("jobs", "cancel", upkeep.id, "--db", file_db).stdout

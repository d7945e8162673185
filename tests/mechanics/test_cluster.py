"""Sweeps on a real Dask scheduler and two workers, all on the loopback address."""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

from nnmech.mechanics.plate_hole import PlateWithHole
from nnmech.mechanics.sweep import sweep
from tests.mechanics.cases import wait_until_gone

PATIENCE = 120  # Seconds after which a process counts as hung.


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.address = folder, stack, ""
        self.address = self.serve("scheduler")[1]
        self.workers = [self.serve("worker")[0] for _ in range(2)]

    def start(self, role, **pipes):
        script = Path(__file__).with_name("loopback.py")
        command = [sys.executable, script, role, self.folder, self.address]
        process = self.stack.enter_context(
            subprocess.Popen(command, text=True, **pipes)
        )
        self.stack.callback(process.kill)
        return process

    def serve(self, role):
        process = self.start(role, stdout=subprocess.PIPE)
        address = process.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        return process, address

    def begun(self, worker):
        return {
            path.name.split("-")[2]
            for path in self.folder.glob(f"began-{worker.pid}-*")
        }

    def wait_until_busy(self, *workers):
        deadline = time.monotonic() + PATIENCE
        while not all(map(self.begun, workers)):
            assert time.monotonic() < deadline, "a worker never got a case"
            time.sleep(0.02)

    def finish(self, client, tmp_path):
        (self.folder / "go").touch()
        assert client.wait(PATIENCE) == 0
        ranges, alone = {"diameter_mm": (15, 40)}, tmp_path / "alone.csv"
        sweep(lambda **x: PlateWithHole(**x).results(), ranges, 12, out=alone, jobs=1)
        assert (self.folder / "table.csv").read_bytes() == alone.read_bytes()
        assert set(pd.read_csv(alone)["sweep_status"]) == {"ok"}


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def test_a_worker_killed_in_mid_case_costs_no_case(cluster, tmp_path):
    victim, survivor = cluster.workers
    client = cluster.start("client")
    cluster.wait_until_busy(victim, survivor)
    victim.kill()
    victim.wait()
    cluster.finish(client, tmp_path)
    assert len(cluster.begun(survivor)) == 12
    assert cluster.begun(victim) < cluster.begun(survivor)


def test_a_case_given_up_ends_the_sweep_and_one_worker_can_resume_it(cluster, tmp_path):
    client = cluster.start("client", stderr=subprocess.PIPE)
    cluster.wait_until_busy(*cluster.workers)
    for worker in cluster.workers:
        worker.kill()
    for _ in range(8):  # Dask chooses which of the lost cases a new worker gets.
        worker = cluster.serve("worker")[0]
        while client.poll() is None and not cluster.begun(worker):
            time.sleep(0.02)
        if client.poll() is not None:
            break
        worker.kill()
    assert "the cluster gave up a case" in client.communicate(timeout=PATIENCE)[1]

    cluster.finish(cluster.start("client"), tmp_path)
    assert len(cluster.begun(worker)) == 12


def test_rows_are_submitted_only_as_others_finish(cluster):
    client = cluster.start("counting_client", stdout=subprocess.PIPE)
    lines = client.communicate(timeout=PATIENCE)[0].splitlines()
    submitted, rows = zip(*(map(int, line.split()) for line in lines), strict=True)
    assert list(submitted) == [min(4 + finished, 30) for finished in range(30)]
    assert sorted(rows) == list(range(30))


def test_the_time_limit_ends_a_hung_program_on_a_worker(cluster, tmp_path):
    assert cluster.start("limited_client").wait(PATIENCE) == 0
    stopped = "failed: stopped at the time limit of 2.0 s"
    statuses = pd.read_csv(tmp_path / "table.csv")["sweep_status"]
    assert statuses.tolist() == [stopped, "ok", "ok"]
    wait_until_gone(int((tmp_path / "program").read_text()))


def test_jobs_and_a_scheduler_exclude_each_other():
    with pytest.raises(ValueError, match="not both"):
        PlateWithHole.sweep(2, jobs=2, scheduler="never used")

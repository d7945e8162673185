"""One process of a Dask cluster that stays on 127.0.0.1: `loopback.py ROLE FOLDER`."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

HOST = "127.0.0.1"
LOCAL = {"host": HOST, "port": 0, "dashboard": False, "dashboard_address": f"{HOST}:0"}
SLEEP = "import time; time.sleep(300)"
role, folder = sys.argv[1], Path(sys.argv[2])


def stay_on_loopback(event, arguments):
    """End this process before it can use any other address."""
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] != HOST:
            print(f"refused {event} to {address}", file=sys.stderr, flush=True)
            os._exit(70)


async def scheduler():
    from distributed import Scheduler

    # A case is given up when it has been on two workers that died.
    async with Scheduler(allowed_failures=1, **LOCAL) as server:
        print(server.address, flush=True)
        await server.finished()


async def worker():
    from distributed import Worker

    async with Worker(
        sys.argv[3], nthreads=1, local_directory=folder, **LOCAL
    ) as server:
        print(server.address, flush=True)
        await server.finished()


def held_plate(folder, **inputs):
    """Sign in, wait for the test's word, and solve."""
    from nnmech.mechanics.plate_hole import PlateWithHole

    Path(folder, f"began-{os.getpid()}-{inputs['diameter_mm']}").touch()
    while not Path(folder, "go").exists():
        time.sleep(0.01)
    return PlateWithHole(**inputs).results()


async def client():
    from functools import partial

    from nnmech.mechanics.sweep import sweep

    function, ranges = partial(held_plate, folder), {"diameter_mm": (15, 40)}
    out = folder / "table.csv"
    await asyncio.to_thread(sweep, function, ranges, 12, out=out, scheduler=sys.argv[3])


async def limited_client():
    from nnmech.mechanics.sweep import sweep

    def function(n, x):
        if x == 0:
            program = subprocess.Popen([sys.executable, "-c", SLEEP])
            Path(folder, "program").write_text(str(program.pid))
            program.wait()
        return {"y": x}

    options = {"each": {"x": [0, 1, 2]}, "time_limit": 2, "scheduler": sys.argv[3]}
    await asyncio.to_thread(
        sweep, function, {"n": 1}, 1, out=folder / "table.csv", **options
    )


async def counting_client():
    """Print how many rows had been submitted as each outcome came, and its row."""
    from nnmech.mechanics.sweep import cluster

    submitted = []

    class Tasks(dict):
        def items(self):
            for row in range(30):
                submitted.append(row)
                yield row, {"x": row}

    def solve():
        with cluster.on_cluster(lambda x: {"y": x}, sys.argv[3], None) as outcomes:
            for outcome in outcomes(Tasks()):
                print(len(submitted), outcome.row)

    cluster.MOST_SUBMITTED = 4
    await asyncio.to_thread(solve)


sys.addaudithook(stay_on_loopback)
asyncio.run(globals()[role]())

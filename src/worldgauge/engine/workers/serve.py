"""The main program of a worker process: jobs come in on stdin, and results go out on stdout."""

import logging
import os
import pickle
import sys
import threading
import time


def main() -> None:
    # Libraries print, and must not do so into the results.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()

    from worldgauge.core.errors import SetupError
    from worldgauge.core.plugins import load_file
    from worldgauge.engine.cache.store import Cache
    from worldgauge.engine.workers.job import JobResult, run_job
    from worldgauge.engine.workers.models import Models

    cache_folder, device, users_files, log_level = pickle.load(sys.stdin.buffer)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("worldgauge").setLevel(log_level)
    for path in users_files:
        load_file(path)
    cache, models = Cache(cache_folder), Models(device)
    while True:
        try:
            job = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        reply: JobResult | SetupError
        try:
            reply = run_job(job, cache, models)
        except SetupError as error:
            reply = error
        pickle.dump(reply, results)
        results.flush()


def _end_with_parent(parent: int) -> None:
    """A run that is killed outright must not leave a worker holding a GPU."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    main()

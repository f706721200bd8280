"""The main program of a worker process: work comes in on stdin, and results go out on stdout."""

import os
import pickle
import sys
import threading
import time

from worldgauge.core.errors import SetupError


def main() -> None:
    # Libraries print, and must not do so into the results.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()

    host = pickle.load(sys.stdin.buffer).open_host()
    while True:
        try:
            work = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = work.run(host)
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

"""Forks workers from one process that has loaded featlog, so that none has to import it again.

multiprocessing's fork server would import it once more, and run the caller's script in each worker.
"""

import atexit
import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NoReturn

import cloudpickle

from featlog.datalog import kill_descendants, kill_group

_START = 0
"""Any other request is the process ID of a worker to stop, negative if that worker is busy."""
_NUMBER_BYTES = 8
_STANDARD_ERROR = 2
_PRELOADED = "featlog.extractor.frontends.unit_reading"
_SCRIPT = f"""
import sys
sys.path = sys.argv[2:]
from {__name__} import _serve
_serve(int(sys.argv[1]))
"""


class ForkServer:
    """Starts and stops workers. If its owner is killed, it ends them and removes their files."""

    def __init__(self, *, may_copy_owner: bool) -> None:
        self._lock = threading.Lock()
        _fill_closed_streams()
        self._control, theirs = socket.socketpair()
        self._wait: Callable[[], object]
        with theirs:
            if may_copy_owner and threading.active_count() == 1:
                import_module(_PRELOADED)
                self._wait = partial(os.waitpid, _forked(_serve, theirs.fileno()), 0)
                return
            words = [sys.executable, "-c", _SCRIPT, str(theirs.fileno()), *map(str, sys.path)]
            # Workers do no linear algebra, and starting its threads costs CPU.
            variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            self._wait = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                env=variables,
                pass_fds=[theirs.fileno()],
                process_group=0,
            ).wait

    def start(self) -> tuple[int, Connection]:
        """Gives a new worker's process ID and connection. Raises `OSError` if the server died."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            return self._ask(_START, theirs.fileno()), Connection(ours.detach())

    def stop(self, worker: int, *, is_busy: bool) -> None:
        """Kills a busy worker, or waits for an idle one whose connection is closed."""
        try:
            self._ask(-worker if is_busy else worker)
        except OSError:
            kill_group(worker)

    def close(self) -> None:
        with self._lock:
            self._control.close()
        with suppress(ChildProcessError):
            self._wait()

    def _ask(self, request: int, *descriptors: int) -> int:
        with self._lock:
            socket.send_fds(self._control, [_as_bytes(request)], descriptors)
            if not (reply := self._control.recv(_NUMBER_BYTES)):
                raise BrokenPipeError
        return int.from_bytes(reply, signed=True)


def _fill_closed_streams() -> None:
    """A socket would otherwise take the place of a standard stream that the caller has closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= _STANDARD_ERROR:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _as_bytes(number: int) -> bytes:
    return number.to_bytes(_NUMBER_BYTES, signed=True)


def _forked(run: Callable[[int], None], descriptor: int) -> int:
    """Starts a copy of this process in a group of its own, and gives its process ID."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    if not (child := os.fork()):
        _live_apart(run, descriptor)
    with suppress(OSError):
        os.setpgid(child, child)
    return child


def _live_apart(run: Callable[[int], None], descriptor: int) -> NoReturn:
    try:
        # The parent's objects stay as they are, so none of them closes or removes anything.
        gc.freeze()
        atexit._clear()
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.closerange(_STANDARD_ERROR + 1, descriptor)
        os.closerange(descriptor + 1, os.sysconf("SC_OPEN_MAX"))
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        run(descriptor)
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _serve(descriptor: int) -> None:
    import_module(_PRELOADED)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # While it is ignored, no child can be awaited.
    folders: dict[int, str] = {}
    with socket.socket(fileno=descriptor) as control, suppress(OSError):
        while (message := socket.recv_fds(control, _NUMBER_BYTES, 1))[0]:
            worker = int.from_bytes(message[0], signed=True)
            if worker == _START:
                (connection,), folder = message[1], tempfile.mkdtemp(prefix="featlog-")
                folders[worker := _forked(partial(_work, folder), connection)] = folder
                os.close(connection)
            else:
                _end(abs(worker), folders.pop(abs(worker)), is_busy=worker < 0)
            control.sendall(_as_bytes(worker))
    for worker, folder in folders.items():
        _end(worker, folder, is_busy=True)


def _end(worker: int, folder: str, *, is_busy: bool) -> None:
    if is_busy:
        kill_descendants(worker)
    else:
        os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    kill_group(worker)
    os.waitpid(worker, 0)
    shutil.rmtree(folder, ignore_errors=True)


def _work(folder: str, descriptor: int) -> None:
    """Calls each function that arrives, and sends back its result and its exception."""
    os.environ["TMPDIR"] = tempfile.tempdir = folder
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    with suppress(EOFError, ConnectionError):
        while request := connection.recv_bytes():
            try:
                reply = cloudpickle.dumps((cloudpickle.loads(request)(), None))
            except BaseException as error:
                reply = cloudpickle.dumps((None, error))
            connection.send_bytes(reply)
            del request, reply

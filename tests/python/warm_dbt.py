"""Starts the real dbt from a process that has imported it already.

The tests start dbt hundreds of times, and importing it is most of a short run. `scripts/test` runs
this file as a server. `sitecustomize` hands it each start of dbt, with its arguments, folder,
variables and open files, and a fork of the server does the work. The fork dies with its caller.
"""

import marshal
import os
import socket
import sys
from typing import NoReturn

ADDRESS = "WARM_DBT"
# dbt imports these only once a command is under way.
LATE_IMPORTS = """dbt.adapters.postgres dbt.parser.manifest dbt.task.build dbt.task.compile dbt.task.run_operation
dbt_common.clients.agate_helper dbt.contracts.graph.semantic_manifest babel.numbers multiprocessing.synchronize""".split()


def hand_over() -> None:
    """Returns only when no server of this Python environment answers."""
    server = socket.socket(socket.AF_UNIX)
    try:
        server.connect(os.environ[ADDRESS])
    except OSError:
        return
    if server.recv(4096).decode() != sys.prefix:
        return server.close()
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((sys.orig_argv[1:], os.getcwd(), dict(os.environ))))
    os._exit((server.recv(1) or b"\1")[0])


def run_for(caller: socket.socket) -> NoReturn:
    import atexit
    import threading

    from dbt.cli.main import cli

    caller.sendall(sys.prefix.encode())
    _, files, _, _ = socket.recv_fds(caller, 1, 3)
    if not files:
        os._exit(0)
    for number, file in enumerate(files):
        os.dup2(file, number)
        os.close(file)
    sys.argv, folder, variables = marshal.load(caller.makefile("rb"))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)

    def die_with_caller() -> None:
        caller.recv(1)
        os._exit(1)

    threading.Thread(target=die_with_caller, daemon=True).start()
    code = 1
    try:
        cli()
    except SystemExit as ending:
        code = int(ending.code or 0)
    finally:
        atexit._run_exitfuncs()
        # A lock that dbt holds through one of them must be free once the caller has ended.
        os.closerange(0, 3)
        caller.sendall(bytes([code]))
        os._exit(code)


def serve() -> None:
    import gc
    import importlib
    import signal

    for name in ["dbt.cli.main", *LATE_IMPORTS]:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(os.environ[ADDRESS], family=socket.AF_UNIX)
    while True:
        caller, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            run_for(caller)
        caller.close()


if __name__ == "__main__":
    serve()

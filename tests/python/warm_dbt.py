"""Starts the real dbt from a process that has run it already.

The tests start dbt hundreds of times, and loading its code and its own macros is most of a short run.
`scripts/test` runs this file as a server. `sitecustomize` hands it each start of dbt, with its arguments,
folder, variables and open files, and a fork of the server does the work. The fork dies with its caller.
"""

import marshal
import os
import socket
import sys
from typing import NoReturn

ADDRESS = "WARM_DBT"
# dbt imports these only once a command is under way.
LATE_IMPORTS = ["dbt.task.build", "dbt.task.run_operation", "dbt_common.clients.agate_helper", "babel.numbers"]
PROJECT = {
    "dbt_project.yml": "{name: warm, profile: warm}",
    "profiles.yml": "warm: {target: t, outputs: {t: {type: postgres, host: '', port: 0, user: '', password: '', dbname: d, schema: s}}}",
    "models/a.sql": "select id from {{ source('raw', 'a') }}",
    "models/a.yml": "{sources: [{name: raw, tables: [{name: a}]}], models: [{name: a, columns: [{name: id, data_tests: [unique]}]}]}",
}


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


def warm_up() -> None:
    """Compiles a project without a connection. The second run also reads dbt's parse cache."""
    import tempfile
    from pathlib import Path

    from dbt.cli.main import dbtRunner
    from dbt_common.tests import enable_test_caching

    # dbt's own switch for its tests, by which it parses each text of Jinja only once.
    enable_test_caching()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "models").mkdir()
        for name, content in PROJECT.items():
            Path(folder, name).write_text(content)
        # The static parser would start threads, which no fork has.
        flags = "--no-static-parser --no-introspect --no-populate-cache --no-send-anonymous-usage-stats --quiet --log-level-file none".split()
        for _ in range(2):
            assert dbtRunner().invoke(["compile", *flags, "--project-dir", folder, "--profiles-dir", folder]).success


def serve() -> None:
    import gc
    import importlib
    import signal

    for name in LATE_IMPORTS:
        importlib.import_module(name)
    warm_up()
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

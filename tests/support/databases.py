"""Each database that `to_sql` writes for, started afresh. The servers listen only on a socket file."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import psycopg
import pymysql
import pytest

from tests.support.polling import until

# The servers refuse to run as root.
USER = "nobody" if os.name == "posix" and not os.geteuid() else None
TYPES = {"date": "timestamp", "price": "decimal(9, 2)", "age": "integer"}


def find_program(name, usual_place):
    found = shutil.which(name) or next(Path("/").glob(f"{usual_place}/{name}"), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return Path(found)


@contextmanager
def server_folder():
    with tempfile.TemporaryDirectory() as folder:
        if USER:
            shutil.chown(folder, USER)
        yield folder, {"user": USER, "cwd": folder, "stdout": subprocess.DEVNULL}


@contextmanager
def postgres():
    initdb = find_program("initdb", "usr/lib/postgresql/*/bin")
    with server_folder() as (folder, how):

        def run(*words):
            subprocess.run([*words, "-D", f"{folder}/data"], check=True, **how)

        run(initdb, "-U", "shop", "-A", "trust", "-E", "UTF8", "--no-sync")
        run(initdb.with_name("pg_ctl"), "start", "-w", "-o", f"-h '' -k {folder} -c jit=off")
        try:
            with psycopg.connect(host=folder, user="shop", dbname="postgres") as connection:
                yield connection
        finally:
            run(initdb.with_name("pg_ctl"), "stop", "-m", "immediate")


@contextmanager
def mysql():
    mysqld = find_program("mysqld", "opt/mysql/bin")
    with server_folder() as (folder, how):
        command = [mysqld, "--no-defaults", f"--datadir={folder}/data", f"--log-error={folder}/log"]
        command += ["--skip-log-bin", "--performance-schema=0", "--innodb-flush-method=nosync"]
        subprocess.run([*command, "--initialize-insecure"], check=True, **how)
        socket = Path(folder) / "socket"
        with subprocess.Popen(
            [*command, "--skip-networking", "--mysqlx=0", f"--socket={socket}"], **how
        ) as server:
            try:
                until(socket.exists)
                with pymysql.connect(unix_socket=str(socket), user="root") as connection:
                    connection.query("CREATE DATABASE shop")
                    connection.select_db("shop")
                    yield connection
            finally:
                server.kill()


@contextmanager
def holding(dialect, tables):
    """Yield a function from a query to its rows, on a database that holds these tables."""
    if dialect == "duckdb":
        with duckdb.connect() as connection:
            for name, table in tables.items():
                connection.register(name, table)
            yield lambda query: connection.execute(query).fetchall()
        return
    start = {"postgres": postgres, "mysql": mysql, "sqlite": lambda: closing(sqlite3.connect(":memory:"))}
    quote, mark = "`" if dialect == "mysql" else '"', "?" if dialect == "sqlite" else "%s"
    with start[dialect]() as connection:
        cursor = connection.cursor()
        for name, table in tables.items():
            columns = [
                f"{quote}{column.replace(quote, 2 * quote)}{quote} {TYPES.get(column, 'varchar(80)')}"
                for column in table
            ]
            cursor.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            rows = table.astype("str").astype(object).where(table.notna(), None).to_numpy().tolist()
            cursor.executemany(f"INSERT INTO {name} VALUES ({', '.join([mark] * len(columns))})", rows)
        if dialect == "postgres":
            cursor.execute("ANALYZE")

        def ask(query):
            cursor.execute(query)
            return cursor.fetchall()

        yield ask

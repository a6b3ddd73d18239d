#!/usr/bin/python3
"""Runs the image's entry point and health check on a real binary, with no container.

usage: test_entrypoint.py BINARY [UNITTEST_ARGUMENT...]
"""

import contextlib
import gzip
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import psycopg2

DOCKER = Path(__file__).resolve().parents[2] / "docker"
BINARY = Path(sys.argv.pop(1)).resolve()
WAIT_SECONDS = 60
PASSWORD = "open-sesame"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def processes_of(session):
    """The id and the arguments of each live process of a session."""
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(folder.name)) == session:
                if arguments := (folder / "cmdline").read_bytes():
                    yield int(folder.name), arguments.decode(errors="replace")


class EntrypointTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="asofdb-")))
        self.data, self.scripts = self.folder / "data", self.folder / "scripts"
        self.data.mkdir()
        self.scripts.mkdir()
        self.port = free_port()
        self.environment = {
            "PATH": f"{BINARY.parent}:/usr/bin:/bin", "LANG": "C.UTF-8",
            "ASOFDB_DATA_DIR": str(self.data), "ASOFDB_INIT_DIR": str(self.scripts),
            "ASOFDB_ADDRESS_FILE": str(self.folder / "address"), "ASOFDB_PORT": str(self.port),
            "ASOFDB_POSTGRES_HOME": str(self.folder / "postgresql"), "POSTGRES_PASSWORD": PASSWORD,
        }

    def launch(self, *arguments, **variables):
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [DOCKER / "entrypoint", *arguments], env=self.environment | variables,
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                start_new_session=True)
        self.addCleanup(self.kill, self.process)

    def kill(self, process):
        """As the end of a container does."""
        while ids := [pid for pid, _ in processes_of(process.pid)]:
            for pid in ids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        process.wait()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def wait_for(self, text):
        deadline = time.monotonic() + WAIT_SECONDS
        while text not in self.log():
            self.assertIsNone(self.process.poll(), self.log())
            self.assertLess(time.monotonic(), deadline, self.log())
            time.sleep(0.005)

    def start(self, *arguments, **variables):
        self.launch(*arguments, **variables)
        self.wait_for("listening on")

    def stop(self):
        self.process.terminate()
        return self.process.wait(WAIT_SECONDS)

    def finish(self, *arguments, **variables):
        self.launch(*arguments, **variables)
        return self.process.wait(WAIT_SECONDS)

    def assert_refused(self, message, *arguments, **variables):
        self.assertEqual(self.finish(*arguments, **variables), 1, self.log())
        self.assertIn(message, self.log())
        self.assertFalse((self.data / "manifest").exists())

    def health(self):
        return subprocess.run([DOCKER / "healthcheck"], env=self.environment,
                              capture_output=True).returncode

    def query(self, sql, user="postgres", password=PASSWORD, database="postgres"):
        with contextlib.closing(psycopg2.connect(
                host="127.0.0.1", port=self.port, user=user, password=password,
                dbname=database)) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall()

    def add_script(self, name, text, mode=0o644):
        path = self.scripts / name
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        path.chmod(mode)
        return path

    def pause_during_scripts(self, **variables):
        """Returns while a second script, which is then gone, keeps psql waiting."""
        self.add_script("1.sql", "CREATE TABLE t AS SELECT 1 AS n")
        pause = self.add_script("2.sh", "{ echo \"SELECT 'paused';\"; sleep 600; } | psql")
        self.launch(**variables)
        self.wait_for("paused")
        pause.unlink()

    def test_volume_at_postgres_path_is_refused_unless_it_holds_the_data(self):
        for home in "/dev/shm", "/dev":  # mounts that every machine has
            self.assert_refused("would be ignored", ASOFDB_POSTGRES_HOME=home)
        volume = self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm"))
        self.start(ASOFDB_POSTGRES_HOME="/dev/shm", ASOFDB_DATA_DIR=volume)
        self.assertEqual(self.stop(), 0)
        self.assertTrue(Path(volume, "manifest").exists())

    def test_files_of_postgres_are_refused(self):
        (self.data / "PG_VERSION").write_text("15\n")
        self.assert_refused("holds PostgreSQL's files")

    def test_data_dir_that_is_empty_or_unexpanded_is_refused(self):
        for path in "", "~/data":
            self.assert_refused("cannot be empty", "--data-dir", path)
        self.assertFalse((self.folder / "~").exists())

    def test_serves_with_the_password_and_stops_cleanly(self):
        (self.data / "lost+found").mkdir()
        self.assertEqual(self.health(), 1)
        self.start()
        self.assertEqual(self.query("SELECT current_user"), [("postgres",)])
        self.assertEqual(self.data.stat().st_mode & 0o777, 0o700)
        self.assertNotIn(PASSWORD.encode(), Path(f"/proc/{self.process.pid}/environ").read_bytes())
        self.assertEqual(self.health(), 0)
        self.assertNotIn("warning", self.log())
        with self.assertRaisesRegex(psycopg2.OperationalError, "password authentication failed"):
            self.query("SELECT 1", password="wrong")
        self.assertEqual(self.stop(), 0)
        self.assertEqual(self.health(), 1)

    def test_the_user_is_the_only_role_and_owns_a_database_of_its_name(self):
        self.start(POSTGRES_USER="app")
        login = {"user": "app", "database": "app"}
        self.assertEqual(self.query("SELECT usename, usesuper FROM pg_user", **login),
                         [("app", True)])
        self.assertEqual(
            self.query("SELECT datname, pg_get_userbyid(datdba) FROM pg_database "
                       "WHERE datname IN ('app', 'postgres') ORDER BY 1", **login),
            [("app", "app"), ("postgres", "app")])
        # A role without a password would get in if the server did not count as protected.
        self.query("CREATE USER postgres; COMMIT; SELECT 1", **login)
        with self.assertRaisesRegex(psycopg2.OperationalError, "password authentication failed"):
            self.query("SELECT 1")

    def test_names_and_passwords_stay_text_and_stay_private(self):
        awkward = " \"'; --\\\n\\.\n$(exit) `a` & :b * é=1 "
        user, database, password = (f"{word}{awkward}" for word in ("Ursula", "Depot", "Secret"))
        variables = {"POSTGRES_USER": user, "POSTGRES_DB": database, "POSTGRES_PASSWORD": password}
        self.pause_during_scripts(**variables)
        public = "".join(arguments for _, arguments in processes_of(self.process.pid))
        self.assertIn("psql", public)
        self.stop()
        self.start("--log-level", "debug", **variables)
        self.assertEqual(
            self.query("SELECT current_user, current_database() FROM t", user, password, database),
            [(user, database)])
        self.assertNotRegex(public + self.log(), "Ursula|Depot|Secret")

    def test_reads_variables_from_files(self):
        for name, text in {"user": "app\n", "db": "ticks", "password": "two\nlines\n"}.items():
            (self.folder / name).write_text(text)
        self.add_script("1.sh", 'psql -U "$POSTGRES_USER" -d "$POSTGRES_DB" -c "CREATE TABLE t ()"')
        self.start(POSTGRES_PASSWORD="", POSTGRES_USER_FILE="user", POSTGRES_DB_FILE="db",
                   POSTGRES_PASSWORD_FILE="password")
        self.assertEqual(self.query("SELECT count(*) FROM t", "app", "two\nlines", "ticks"), [(0,)])

    def test_refuses_variables_that_it_cannot_honour(self):
        (self.folder / "empty").touch()
        for message, variables in [
            ("needs a password", {"POSTGRES_PASSWORD": ""}),
            ("needs a password", {"POSTGRES_PASSWORD": "", "POSTGRES_PASSWORD_FILE": "empty"}),
            ("cannot read absent", {"POSTGRES_PASSWORD": "", "POSTGRES_PASSWORD_FILE": "absent"}),
            ("both POSTGRES_PASSWORD and", {"POSTGRES_PASSWORD_FILE": "empty"}),
            ("both POSTGRES_DB and", {"POSTGRES_DB": "a", "POSTGRES_DB_FILE": "empty"}),
            ("POSTGRES_HOST_AUTH_METHOD", {"POSTGRES_HOST_AUTH_METHOD": "trust"}),
            ("POSTGRES_INITDB_ARGS", {"POSTGRES_INITDB_ARGS": "--locale=de_DE"}),
            ("PGDATA", {"PGDATA": "elsewhere"}),
            ("is reserved", {"POSTGRES_USER": "pg_app"}),
            ("at most 1024 bytes", {"POSTGRES_PASSWORD": PASSWORD * 100}),
            ("must be UTF-8", {"POSTGRES_PASSWORD": PASSWORD + os.fsdecode(b"\xff")}),
        ]:
            with self.subTest(variables=variables):
                self.assert_refused(message, **variables)
                self.assertNotIn(PASSWORD, self.log())

    def test_runs_scripts_once_and_in_order(self):
        def append(text):
            return f"UPDATE t SET steps = steps || '{text}'"

        self.add_script("10.sql", "CREATE TABLE t (steps text);\nCOPY t FROM STDIN;\na\n\\.\n")
        self.add_script("2 two.sql.gz", append("b"))
        self.add_script("B.sh", f'#!/bin/sh\npsql -c "{append("c")}"', 0o755)
        self.add_script("a.sh", f'docker_process_sql -c "{append("d$UNSET")}"; cd /; exit 0')
        self.add_script("b.sh", "sleep 600 &")
        self.add_script("b.txt", append("x"))
        self.add_script("c.sql", append("e"))
        self.start(POSTGRES_DB="ticks")
        self.assertRegex(self.log(), "ignoring .*b.txt")
        self.assertEqual(self.query("SELECT steps FROM t", database="ticks"), [("abcde",)])
        self.stop()
        self.start(POSTGRES_PASSWORD="", POSTGRES_USER="other")
        self.assertEqual(self.query("SELECT steps FROM t", database="ticks"), [("abcde",)])

    def test_a_failed_script_leaves_no_database(self):
        self.add_script("1.sql", "CREATE TABLE t AS SELECT 1 AS n")
        for name, text, mode in [("2.sql", "SELECT 1 / 0; SELECT 1", 0o644),
                                 ("2.sql.gz", "SELECT 1 / 0; SELECT 1", 0o644),
                                 ("2.sh", "false; true", 0o644),
                                 ("2.sh", "#!/bin/sh\nexit 3", 0o755)]:
            with self.subTest(name=name, text=text):
                script = self.add_script(name, text, mode)
                self.assert_refused("set-up failed")
                script.unlink()
        (self.scripts / "2.sql.gz").write_bytes(gzip.compress(b"SELECT 1;")[:-4])
        self.assert_refused("set-up failed")
        (self.scripts / "2.sql.gz").unlink()
        self.start()
        self.assertEqual(self.query("SELECT n FROM t"), [(1,)])

    def test_is_unhealthy_during_scripts_and_stops_them_on_a_signal(self):
        self.pause_during_scripts()
        self.assertEqual(self.health(), 1)
        with self.assertRaises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", self.port))
        self.assertEqual(self.stop(), 1)
        self.assertTrue(self.log().endswith("stopped during set-up\n"), self.log())
        self.assert_refused("needs a password", POSTGRES_PASSWORD="")

    def test_begins_anew_after_a_crash_during_scripts(self):
        self.pause_during_scripts(POSTGRES_PASSWORD="first try")
        self.kill(self.process)
        self.start()
        self.assertEqual(self.query("SELECT n FROM t"), [(1,)])

    def test_a_second_start_leaves_a_running_set_up_alone(self):
        self.pause_during_scripts()
        self.assert_refused("in use by another process")
        self.assertTrue((self.data / ".initializing/manifest").exists())

    def test_finishes_an_interrupted_move(self):
        self.add_script("1.sql", "CREATE TABLE t AS SELECT 1 AS n")
        self.start()
        for left_behind in (["manifest", "log", "blocks"], ["manifest", "log"], ["manifest"], []):
            self.stop()
            (self.data / ".initialized").mkdir()
            for name in left_behind:
                shutil.move(self.data / name, self.data / ".initialized")
            self.start(POSTGRES_PASSWORD="")
            self.assertEqual(self.query("SELECT n FROM t"), [(1,)])

    def test_does_not_replace_a_database_that_has_lost_its_manifest(self):
        self.add_script("1.sql", "CREATE TABLE t AS SELECT 1 AS n; CHECKPOINT")
        self.start()
        self.stop()
        (self.data / "manifest").unlink()
        self.assert_refused("It is missing")

    def test_flags_reach_the_server_and_the_health_check(self):
        self.port = free_port()
        self.add_script("1.sql", "CREATE TABLE t AS SELECT current_setting('threads') AS threads")
        self.start("--threads", "3", f"--port={self.port}", "--data-dir", "other place")
        self.assertEqual(self.query("SELECT threads, current_setting('threads') FROM t"),
                         [("3", "3")])
        self.assertEqual(self.health(), 0)
        self.assertTrue((self.folder / "other place/manifest").exists())
        self.assertEqual(list(self.data.iterdir()), [])

    def test_a_bad_flag_is_named(self):
        self.add_script("1.sql", "SELECT 1")
        self.assert_refused("--no-such-flag", "asofdb", "serve", "--no-such-flag")

    def test_ignores_what_kubernetes_sets_for_a_service(self):
        link = "tcp://127.0.0.1:5433"
        self.start("serve", "--port", str(self.port), ASOFDB_PORT=link, ASOFDB_METRICS_PORT=link,
                   ASOFDB_PORT_5433_TCP=link, ASOFDB_SERVICE_HOST="127.0.0.1")
        self.assertEqual(self.health(), 0)

    def test_other_commands_set_nothing_up(self):
        for arguments, output in [(["--help"], "--memory-limit"), (["--version"], "AsofDB"),
                                  (["query", "--data-dir", "other", "-c", "SELECT 6 * 7"], "42"),
                                  (["echo", "two  words"], "two  words")]:
            with self.subTest(arguments=arguments):
                self.assertEqual(self.finish(*arguments), 0, self.log())
                self.assertIn(output, self.log())
                self.assertEqual(list(self.data.iterdir()), [])


if __name__ == "__main__":
    unittest.main()

import os
import tempfile

from harness import HERE, HOST, ClientTest, like_postgres, run

REPOSITORY = HERE.parent.parent


class Jdbc(ClientTest):
    def test_transcript(self):
        classes = self.enterContext(tempfile.TemporaryDirectory())
        class_path = f"/usr/share/java/postgresql.jar:{classes}"
        run("javac", "-cp", class_path, "-d", classes, HERE / "JdbcTranscript.java")
        self.assert_alike(lambda database: run(
            "java", "-XX:TieredStopAtLevel=1", "-cp", class_path, "JdbcTranscript",
            f"jdbc:postgresql://{HOST}:{database.port}/{database.name}"))


class NodePostgres(ClientTest):
    @like_postgres
    def test_transcript(self, database):
        modules = run(REPOSITORY / "scripts/unpack-node-pg").strip()
        tls = f"?sslmode=verify-full&sslrootcert={os.environ['ASOFDB_CERTIFICATE']}"
        return run("env", f"NODE_PATH={modules}", "node", HERE / "node_transcript.js",
                   database.url + (tls if database == self.asofdb else ""))

// Runs ClickHouse in this process, for bench/clickhouse.py. Each line of input is a statement as a
// JSON string, and each line of output is {"rows": ...} or {"error": ...}.
const readline = require("node:readline");
const [packageFolder, dataFolder] = process.argv.slice(2);
const session = new (require(packageFolder).Session)(dataFolder);

function answer(sql) {
  try {
    const lines = session.query(sql, "JSONCompactEachRow").split("\n");
    return { rows: lines.filter((line) => line).map((line) => JSON.parse(line)) };
  } catch (error) {
    return { error: error.message };
  }
}

readline
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(answer(JSON.parse(line)))));

// Prints what node-postgres sees of the database at the URL that is given.
const { Client } = require('pg');
const Cursor = require('pg-cursor');

async function main(connectionString) {
  const client = new Client({ connectionString });
  await client.connect();
  const print = ({ command, rowCount, rows }) => console.log(command, rowCount, JSON.stringify(rows));

  print(await client.query('SELECT * FROM every_type'));
  print(await client.query(
    'SELECT ts, price, $1 AS note FROM trades WHERE symbol_id = ANY($2) AND ts < $3 ORDER BY ts',
    ['ä', [1, 7], new Date('2024-01-01T00:09Z')]));
  for (const code of ['CCC', 'DDD']) {
    const text = 'INSERT INTO symbols (code) VALUES ($1) RETURNING *';
    print(await client.query({ name: 'add', text, values: [code] }));
  }
  await client.query('SELECT ä FROM symbols').catch((error) => console.log(error.code, error.position));

  const cursor = client.query(new Cursor('SELECT price FROM trades WHERE price > $1 ORDER BY ts', [50]));
  console.log(await cursor.read(3), await cursor.read(2));
  await cursor.close();
  print(await client.query('UPDATE symbols SET lot = $1 WHERE id > $2', [null, 1]));
  await client.end();
}

main(process.argv[2]).catch((error) => {
  console.error(error);
  process.exit(1);
});

// Applies two migrations, and rolls the second back.
const { Kysely, Migrator, PostgresDialect } = require('kysely');
const { Pool } = require('pg');

const migrations = {
  '1_host': {
    up: (db) => db.schema.createTable('host')
      .addColumn('id', 'serial', (column) => column.primaryKey())
      .addColumn('name', 'varchar(40)', (column) => column.notNull().unique()).execute(),
  },
  '2_details': {
    up: (db) => db.schema.alterTable('host').addColumn('details', 'jsonb').execute(),
    down: (db) => db.schema.alterTable('host').dropColumn('details').execute(),
  },
};

async function main() {
  const pool = new Pool({ connectionString: process.argv[2] });
  const db = new Kysely({ dialect: new PostgresDialect({ pool }) });
  const migrator = new Migrator({ db, provider: { getMigrations: async () => migrations } });
  for (const { error, results } of [await migrator.migrateToLatest(), await migrator.migrateDown()]) {
    if (error) throw error;
    console.log(results);
  }
  console.log(await db.insertInto('host').values({ name: 'a' }).returningAll().execute());
  await db.destroy();
}

main();

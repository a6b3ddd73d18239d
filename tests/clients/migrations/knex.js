// Applies two migrations, and rolls the second back.
const migrations = {
  '1_host': {
    up: (db) => db.schema.createTable('host', (table) => {
      table.increments();
      table.string('name', 40).notNullable().unique();
    }),
    down: (db) => db.schema.dropTable('host'),
  },
  '2_details': {
    up: (db) => db.schema.alterTable('host', (table) => table.jsonb('details')),
    down: (db) => db.schema.alterTable('host', (table) => table.dropColumn('details')),
  },
};

async function main() {
  const migrationSource = {
    getMigrations: async () => Object.keys(migrations),
    getMigrationName: (name) => name,
    getMigration: async (name) => migrations[name],
  };
  const db = require('knex')({ client: 'pg', connection: { connectionString: process.argv[2] },
                               migrations: { migrationSource } });
  console.log(await db.migrate.latest(), await db.migrate.down());
  console.log(await db('host').insert({ name: 'a' }).returning('*'));
  await db.destroy();
}

main();

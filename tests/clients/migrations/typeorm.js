// Synchronizes two versions of a model, and shows that nothing is then left to do.
const { DataSource, EntitySchema } = require('typeorm');

function model(moreColumns) {
  const host = new EntitySchema({
    name: 'host',
    columns: {
      id: { type: 'int', primary: true, generated: true },
      name: { type: 'varchar', length: 40, unique: true },
      address: { type: 'inet', nullable: true },
      tags: { type: 'text', array: true, default: '{}' },
      ...moreColumns,
    },
  });
  const reading = new EntitySchema({
    name: 'reading',
    columns: {
      id: { type: 'bigint', primary: true, generated: 'identity' },
      at: { type: 'timestamptz', default: () => 'now()' },
      load: { type: 'numeric', precision: 6, scale: 2, default: 0 },
    },
    relations: { host: { type: 'many-to-one', target: 'host', onDelete: 'CASCADE' } },
    indices: [{ columns: ['at'] }],
  });
  return new DataSource({ type: 'postgres', url: process.argv[2], entities: [host, reading] });
}

async function main() {
  for (const more of [{}, { details: { type: 'jsonb', nullable: true, comment: 'Free form' } }]) {
    const source = await model(more).initialize();
    await source.synchronize();
    const name = `with ${Object.keys(more).length} more`;
    console.log(await source.getRepository('host').save({ name, address: '10.0.0.1' }));
    const pending = await source.driver.createSchemaBuilder().log();
    console.log(pending.upQueries.map(({ query }) => query));
    await source.destroy();
  }
}

main();

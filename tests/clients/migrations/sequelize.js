// Creates a model's table, alters it to fit a second version, and describes it.
const { DataTypes, Sequelize } = require('sequelize');

async function main() {
  const db = new Sequelize(process.argv[2], { logging: false });
  const columns = { name: { type: DataTypes.STRING(40), allowNull: false }, address: DataTypes.INET };
  const options = { timestamps: false, indexes: [{ unique: true, fields: ['name'] }] };
  await db.define('host', columns, options).sync();
  const host = db.define('host', { ...columns, load: DataTypes.DECIMAL(6, 2) }, options);
  await host.sync({ alter: true });
  console.log((await host.create({ name: 'a', address: '::1', load: 1.5 })).toJSON());
  console.log(Object.keys(await db.getQueryInterface().describeTable('hosts')).sort());
  await db.close();
}

main();

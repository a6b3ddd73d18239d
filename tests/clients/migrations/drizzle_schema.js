const { index, inet, integer, jsonb, numeric, pgTable, serial, timestamp, varchar } =
  require('drizzle-orm/pg-core');

exports.host = pgTable('host', {
  id: serial().primaryKey(),
  name: varchar({ length: 40 }).notNull().unique(),
  address: inet(),
  ...(process.env.SECOND_VERSION ? { details: jsonb() } : {}),
});

exports.reading = pgTable('reading', {
  host: integer().references(() => exports.host.id, { onDelete: 'cascade' }),
  at: timestamp({ withTimezone: true }).defaultNow(),
  load: numeric({ precision: 6, scale: 2 }).default('0'),
}, (table) => [index('reading_at').on(table.at)]);

import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.sql.*;
import java.time.OffsetDateTime;
import java.util.Set;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** Prints what pgJDBC sees of the database at the URL that is given. */
public class JdbcTranscript {
  // Estimates, which differ between servers.
  private static final Set<String> HIDDEN = Set.of("CARDINALITY", "PAGES");

  private static void print(ResultSet rows) throws SQLException {
    ResultSetMetaData columns = rows.getMetaData();
    while (rows.next()) {
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        if (HIDDEN.contains(columns.getColumnLabel(i).toUpperCase())) continue;
        Object value = rows.getObject(i);
        System.out.print((value instanceof byte[] b ? java.util.Arrays.toString(b) : value) + "|");
      }
      System.out.println();
    }
  }

  private static void metadata(Connection connection) throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    print(database.getSchemas(null, "m%"));
    print(database.getTables(null, "public", "%", null));
    print(database.getColumns(null, "public", "%", "%"));
    print(database.getPrimaryKeys(null, "public", "trades"));
    print(database.getImportedKeys(null, "public", "trades"));
    print(database.getExportedKeys(null, "public", "symbols"));
    print(database.getIndexInfo(null, "public", "trades", false, false));
    print(database.getTablePrivileges(null, "public", "trades"));
    System.out.println(database.getMaxColumnNameLength() + " " + database.getMaxColumnsInIndex());
    System.out.println(database.getSQLKeywords().contains("vacuum"));
    Set<String> sampled = Set.of("int4", "_int4", "numeric", "timestamptz", "uuid", "varchar");
    for (ResultSet types = database.getTypeInfo(); types.next(); ) {
      String name = types.getString("TYPE_NAME");
      if (sampled.contains(name)) System.out.println(name + " " + types.getInt("DATA_TYPE"));
    }
    ResultSetMetaData columns = connection.prepareStatement("TABLE symbols").getMetaData();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      System.out.println(columns.getTableName(i) + " " + columns.getColumnTypeName(i) + " "
          + columns.isNullable(i) + " " + columns.getPrecision(i));
    }
  }

  // From the fifth run a statement is named, and its results are binary.
  private static void preparedStatements(Connection connection) throws SQLException {
    PreparedStatement query = connection.prepareStatement(
        "SELECT *, ?, ? FROM every_type WHERE i4 = ANY(?) AND n < ? AND ts < ?");
    for (int run = 0; run < 7; run++) {
      query.setString(1, "ä" + run);
      query.setObject(2, OffsetDateTime.parse("2024-01-01T00:00+05:00"));
      query.setArray(3, connection.createArrayOf("int4", new Integer[] {3, run}));
      query.setBigDecimal(4, new BigDecimal("0.5"));
      query.setTimestamp(5, Timestamp.valueOf("2030-01-01 00:00:00"));
      print(query.executeQuery());
    }
  }

  private static void batchesAndCopy(Connection connection) throws Exception {
    Statement statement = connection.createStatement();
    statement.execute("CREATE TEMP TABLE batch (id serial, n bigint)");
    PreparedStatement insert =
        connection.prepareStatement("INSERT INTO batch (n) VALUES (?)", new String[] {"id"});
    for (long n = 0; n < 10; n++) {
      insert.setLong(1, n * n);
      insert.addBatch();
    }
    System.out.println(java.util.Arrays.toString(insert.executeBatch()));
    print(insert.getGeneratedKeys());
    CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
    System.out.println(copy.copyIn("COPY batch (n) FROM STDIN", new StringReader("-1\n\\N\n")));
    StringWriter copied = new StringWriter();
    copy.copyOut("COPY batch TO STDOUT CSV", copied);
    System.out.print(copied);

    // The driver prepares a statement again when its columns have changed.
    PreparedStatement first = connection.prepareStatement("SELECT * FROM batch WHERE id = 1");
    for (int run = 0; run < 7; run++) {
      if (run == 6) statement.execute("ALTER TABLE batch ADD added text DEFAULT 'new'");
      print(first.executeQuery());
    }
  }

  private static void twoOpenCursors(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    Statement outer = connection.createStatement();
    Statement inner = connection.createStatement();
    outer.setFetchSize(1);
    inner.setFetchSize(7);
    inner.setMaxRows(20);
    for (ResultSet ids = outer.executeQuery("SELECT id FROM symbols ORDER BY 1"); ids.next(); ) {
      print(inner.executeQuery(
          "SELECT price FROM trades WHERE symbol_id = " + ids.getInt(1) + " ORDER BY ts"));
    }
    connection.setAutoCommit(true);
  }

  private static void timeOut(Connection connection) throws SQLException {
    Statement statement = connection.createStatement();
    statement.setQueryTimeout(1);
    try {
      statement.execute("SELECT pg_sleep(600)");
    } catch (SQLException error) {
      System.out.println(error.getSQLState() + " " + connection.isValid(60));
    }
  }

  public static void main(String[] args) throws Exception {
    try (Connection connection =
        DriverManager.getConnection(args[0], "postgres", System.getenv("PGPASSWORD"))) {
      preparedStatements(connection);
      twoOpenCursors(connection);
      timeOut(connection);
      metadata(connection);
      batchesAndCopy(connection);
    }
  }
}

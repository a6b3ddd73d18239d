#include "tests/end_to_end/harness/pq_connection.h"

#include <fmt/core.h>

namespace asofdb {

std::string summary_of(const PGresult* result) {
  const ExecStatusType status = PQresultStatus(result);
  if (status == PGRES_FATAL_ERROR) {
    const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return fmt::format("ERROR {}", state != nullptr ? state : "from libpq");
  }
  if (status != PGRES_TUPLES_OK) return PQcmdStatus(const_cast<PGresult*>(result));
  std::string rows;
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < PQnfields(result); ++column) {
      rows += column > 0 ? "|" : row > 0 ? ";" : "";
      rows += PQgetisnull(result, row, column) != 0
                  ? "NULL"
                  : std::string(PQgetvalue(result, row, column), PQgetlength(result, row, column));
    }
  }
  return rows;
}

PqConnection::PqConnection(const TestServer& server, const std::string& options)
    : connection_(PQconnectdb(fmt::format("host=127.0.0.1 port={} user=postgres dbname=postgres "
                                          "gssencmode=disable passfile=/dev/null/none {}",
                                          server.port(), options)
                                  .c_str()),
                  &PQfinish) {
  PQsetNoticeProcessor(raw(), [](void*, const char*) {}, nullptr);
}

std::string PqConnection::failure() const {
  return PQstatus(raw()) == CONNECTION_OK ? "" : PQerrorMessage(raw());
}

PqResult PqConnection::execute(const std::string& sql) const {
  return {PQexec(raw(), sql.c_str()), &PQclear};
}

std::string PqConnection::copy_in(const std::string& sql, const std::string& data) const {
  const PqResult start = execute(sql);
  if (PQresultStatus(start.get()) != PGRES_COPY_IN) return summary_of(start.get());
  PQputCopyData(raw(), data.data(), static_cast<int>(data.size()));
  PQputCopyEnd(raw(), nullptr);
  return finish();
}

std::string PqConnection::copy_out(const std::string& sql) const {
  const PqResult start = execute(sql);
  if (PQresultStatus(start.get()) != PGRES_COPY_OUT) return summary_of(start.get());
  std::string data;
  char* row = nullptr;
  for (int size = 0; (size = PQgetCopyData(raw(), &row, 0)) > 0; PQfreemem(row)) {
    data.append(row, size);
  }
  const std::string ending = finish();
  return ending.starts_with("ERROR") ? ending : data;
}

void PqConnection::send(const std::string& sql) const {
  PQsendQuery(raw(), sql.c_str());
}

// A FATAL error is followed by libpq's own about the lost connection, so the first error counts.
std::string PqConnection::finish() const {
  std::string summary;
  while (const PqResult result{PQgetResult(raw()), &PQclear}) {
    if (!summary.starts_with("ERROR")) summary = summary_of(result.get());
  }
  return summary;
}

}  // namespace asofdb

#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

#include "tests/end_to_end/harness/test_server.h"

namespace asofdb {

using PqResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

// A result as short text: "ERROR 42601"; or its rows, as "1|a;2|NULL"; or else its command tag.
std::string summary_of(const PGresult* result);

// A libpq connection, as user postgres unless `options` says otherwise.
class PqConnection {
 public:
  explicit PqConnection(const TestServer& server, const std::string& options = {});

  PGconn* raw() const { return connection_.get(); }
  // Empty while the connection is good.
  std::string failure() const;

  PqResult execute(const std::string& sql) const;
  // These return the summary of the last result.
  std::string run(const std::string& sql) const { return summary_of(execute(sql).get()); }
  std::string copy_in(const std::string& sql, const std::string& data) const;
  // The data, or the summary of an error.
  std::string copy_out(const std::string& sql) const;

  // `run` in two halves.
  void send(const std::string& sql) const;
  std::string finish() const;

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

}  // namespace asofdb

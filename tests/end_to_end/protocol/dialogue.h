#pragma once

#include <string>
#include <vector>

#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {

// What a client sends, and the summaries of all that the server then sends without being asked
// more.
struct Exchange {
  std::string sent;
  std::string expected;
};

// One server for all protocol tests, which each work in a session and temporary tables of their
// own.
int protocol_server_port();

void expect_exchanges(RawClient& client, const std::vector<Exchange>& exchanges);
// In a new session that has the empty table t (a int, b varchar(8)).
void expect_dialogue(const std::vector<Exchange>& exchanges);

}  // namespace asofdb

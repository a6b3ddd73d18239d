#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>
#include <string>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {

// Each test ends with a check of the server's peak size.
class ResidentMemory : public testing::Test {
 protected:
  static constexpr int64_t limit_bytes = 32 << 20;

  void SetUp() override {
    ASSERT_EQ(client.run("CREATE TABLE one AS SELECT repeat('x', 200000) AS s"), "SELECT 1");
    program_bytes = peak_bytes();
  }

  void TearDown() override {
    // The sanitizers keep freed memory, and much of their own.
#ifndef ASOFDB_SANITIZED
    EXPECT_LT(peak_bytes() - program_bytes, limit_bytes / 4 * 5);
#endif
  }

  int64_t peak_bytes() {
    std::ifstream status(fmt::format("/proc/{}/status", server.process().id()));
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    int64_t kilobytes = 0;
    EXPECT_TRUE(status >> kilobytes);
    return kilobytes << 10;
  }

  std::string count_of(const std::string& from) const {
    return client.run("SELECT count(*) FROM " + from);
  }

  TestServer server{{"--memory-limit", "32MB", "--threads", "2"}};
  const PqConnection client{server};
  int64_t program_bytes = 0;
};

}  // namespace asofdb

#include <gtest/gtest.h>

#include "tests/end_to_end/protocol/dialogue.h"

namespace asofdb::wire {
namespace {

constexpr uint32_t ssl_request = 80877103;
constexpr uint32_t gss_request = 80877104;

std::string greeting_for(const std::string& packet) {
  return RawClient(protocol_server_port()).log_in(packet);
}

void expect_holds(const std::string& heard, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    EXPECT_NE(heard.find(part), std::string::npos) << part << " is not in " << heard;
  }
}

TEST(Startup, RefusesEncryptionWithOneByteAndGoesOn) {
  RawClient client(protocol_server_port());
  for (const uint32_t request : {gss_request, ssl_request}) {
    client.send(packet(request));
    EXPECT_EQ(client.receive_bytes(1), "N");
  }
  EXPECT_TRUE(client.log_in().ends_with("K Z(I)"));
}

TEST(Startup, NegotiatesDownToVersion3) {
  EXPECT_TRUE(
      greeting_for(startup({"user", "postgres"}, 3 << 16 | 2)).starts_with("v(196608;) R(0)"));
  RawClient client(protocol_server_port());
  EXPECT_TRUE(client.log_in(startup({"user", "postgres", "_pq_.a", "1", "_pq_.b", "2"}))
                  .starts_with("v(196608;_pq_.a,_pq_.b) R(0)"));
  EXPECT_EQ(client.cancel_key().size(), 8);
}

TEST(Startup, ReportsThirteenSettings) {
  EXPECT_EQ(greeting_for(startup()),
            "R(0) S(application_name=) S(client_encoding=UTF8) S(DateStyle=ISO, MDY) "
            "S(default_transaction_read_only=off) S(in_hot_standby=off) S(integer_datetimes=on) "
            "S(IntervalStyle=postgres) S(is_superuser=on) S(server_encoding=UTF8) "
            "S(server_version=15.0) S(session_authorization=postgres) "
            "S(standard_conforming_strings=on) S(TimeZone=UTC) K Z(I)");
}

TEST(Startup, ExtraKeysAreSettingsThatResetReturnsTo) {
  RawClient client(protocol_server_port());
  expect_holds(client.log_in(startup(
                   {"user", "postgres", "CLIENT_ENCODING", "'utf-8'", "datestyle", "ISO", "options",
                    "-c application_name=a\\ b -cTimeZone=Asia/Tokyo --extra-float-digits=2"})),
               {"S(client_encoding=UTF8)", "S(DateStyle=ISO, MDY)", "S(application_name=a b)",
                "S(TimeZone=Asia/Tokyo)"});
  expect_exchanges(client, {{query("SET extra_float_digits = 0; RESET extra_float_digits;"
                                   "SHOW extra_float_digits"),
                             "C(SET) C(RESET) T(extra_float_digits:25) D(2) C(SHOW) Z(I)"}});
}

TEST(Startup, RefusesBadPackets) {
  const std::pair<std::string, std::string> cases[] = {
      {startup({"user", "postgres"}, 4 << 16), "E(FATAL 0A000) closed"},
      {startup({"database", "postgres"}), "E(FATAL 28000) closed"},
      {packet(3 << 16, text("user") + "postgres"), "E(FATAL 08P01) closed"},
      {startup({"user", "nobody", "database", "postgres"}), "R(0) E(FATAL 28000) closed"},
      {startup({"user", "postgres", "database", "nowhere"}), "R(0) E(FATAL 3D000) closed"},
      {startup({"user", "postgres", "no_such_setting", "1"}), "R(0) E(FATAL 42704) closed"},
      {startup({"user", "postgres", "TimeZone", "Nowhere"}), "R(0) E(FATAL 22023) closed"},
      {int32(4), "closed"},
      {int32(20'000), "E(FATAL 54000) closed"},
      {"GET / HTTP/1.1\r\n\r\n", "closed"},
  };
  for (const auto& [sent, expected] : cases) EXPECT_EQ(greeting_for(sent), expected);
}

TEST(Startup, ChangedSettingsAreReportedOnceBeforeReady) {
  expect_dialogue({
      {query("SET application_name = a; SET application_name = b"),
       "C(SET) C(SET) S(application_name=b) Z(I)"},
      {query("SET application_name = b"), "C(SET) Z(I)"},
      {query("BEGIN; SET application_name = c"), "C(BEGIN) C(SET) S(application_name=c) Z(T)"},
      {query("ROLLBACK"), "C(ROLLBACK) S(application_name=b) Z(I)"},
      {query("SET application_name = d; SELECT nothing"), "C(SET) E(42703) Z(I)"},
      {run("SET application_name = e") + flush, "1 2 C(SET)"},
      {sync, "S(application_name=e) Z(I)"},
  });
}

}  // namespace
}  // namespace asofdb::wire

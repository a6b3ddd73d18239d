#include <gtest/gtest.h>

#include "tests/end_to_end/protocol/dialogue.h"

namespace asofdb::wire {
namespace {

void request_cancel(const std::string& key) {
  RawClient canceller(protocol_server_port());
  canceller.send(packet(80877102, key));
  EXPECT_EQ(canceller.receive_bytes(1), "");
}

TEST(Cancel, NeedsTheKeyAndIsNotRemembered) {
  RawClient client(protocol_server_port());
  client.log_in();
  request_cancel(client.cancel_key());
  expect_exchanges(
      client, {{query("CREATE TEMP TABLE t (a int); COPY t FROM STDIN"), "C(CREATE TABLE) G"}});
  std::string wrong_key = client.cancel_key();
  wrong_key.back() ^= 1;
  request_cancel(wrong_key);
  expect_exchanges(client, {{message('c'), "C(COPY 0) Z(I)"}, {query("COPY t FROM STDIN"), "G"}});
  request_cancel(client.cancel_key());
  expect_exchanges(client, {{message('d', "1\n") + message('c'), "E(57014) Z(I)"},
                            {query("SELECT a FROM t"), "T(a:23) C(SELECT 0) Z(I)"}});
}

TEST(BadInput, ImpossibleLengthClosesTheConnection) {
  for (const int64_t length : {-1L, 0L, 3L, (1L << 30) + 1}) {
    RawClient client(protocol_server_port());
    client.log_in();
    client.send("Q" + int32(length));
    EXPECT_TRUE(client.receive_through(0).ends_with("closed"));
  }
}

TEST(BadInput, OnlyMessagesWithSqlOrDataMayBeLong) {
  for (const char type : std::string_view("SHXCDEcfp?")) {
    RawClient client(protocol_server_port());
    client.log_in();
    client.send(type + int32(1 << 20));
    EXPECT_EQ(client.receive_through(0), "E(FATAL 08P01) closed") << type;
  }
  RawClient loader(protocol_server_port());
  loader.log_in();
  loader.send(query("CREATE TEMP TABLE t (a int); COPY t FROM STDIN") + "S" + int32(1 << 20));
  EXPECT_TRUE(loader.receive_through(0).ends_with("E(FATAL 08P01) closed"));
}

TEST(BadInput, UnknownTypeIsFatal) {
  expect_dialogue({{message('?'), "E(FATAL 08P01) closed"}});
}

TEST(BadInput, BadBodyIsAPlainError) {
  const std::string refused = "E(08P01) Z(I)";
  expect_dialogue({
      {message('Q', "SELECT 1"), refused},
      {message('Q', text("SELECT 1") + "spare"), refused},
      {message('P', text("") + text("SELECT 1") + int16(3)) + sync, refused},
      {message('D', "X" + text("")) + sync, refused},
      {message('E', text("")) + sync, refused},
      {parse("", "SELECT $1::int") + sync, "1 Z(I)"},
      {bind("", "") + sync, refused},
      {bind("", "", {"1"}, {0, 0}) + sync, refused},
      {message('B', text("") + text("") + int16(0) + int16(1) + int32(-2) + int16(0)) + sync,
       refused},
      {query("BEGIN") + message('Q') + query("ROLLBACK"),
       "C(BEGIN) Z(T) E(08P01) Z(E) C(ROLLBACK) Z(I)"},
  });
}

TEST(BadInput, TextMustBeUtf8) {
  RawClient client(protocol_server_port());
  client.log_in();
  client.send(query("SELECT '\xc3\x28'"));
  const RawMessage error = client.receive();
  EXPECT_EQ(error.summary(), "E(22021)");
  EXPECT_NE(error.field('M').find("0xc3 0x28"), std::string::npos) << error.field('M');
  const std::string zero_inside("a\0b", 3);
  expect_exchanges(client, {{parse("", "SELECT $1::text") + sync, "Z(I) 1 Z(I)"},
                            {bind("", "", {"\xff"}) + sync, "E(22021) Z(I)"},
                            {bind("", "", {"\xff"}, {1}) + sync, "E(22021) Z(I)"},
                            {bind("", "", {zero_inside}) + sync, "E(22021) Z(I)"},
                            {bind("", "", {zero_inside}, {1}) + sync, "E(22021) Z(I)"}});
}

TEST(BadInput, EndOfInputIsNoSync) {
  RawClient leaver(protocol_server_port());
  leaver.log_in();
  expect_exchanges(leaver,
                   {{run("CREATE TABLE never_synced (a int)") + flush, "1 2 C(CREATE TABLE)"}});
  leaver.stop_sending();
  EXPECT_EQ(leaver.receive_through(0), "closed");
  expect_dialogue({{query("SELECT * FROM never_synced"), "E(42P01) Z(I)"}});
}

}  // namespace
}  // namespace asofdb::wire

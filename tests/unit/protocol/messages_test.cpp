#include <gtest/gtest.h>

#include <random>

#include "protocol/client_messages.h"
#include "protocol/frame_buffer.h"
#include "protocol/message_writer.h"
#include "protocol/server_messages.h"

namespace asofdb {
namespace {

using namespace std::string_literals;

TEST(FrameBuffer, FindsMessagesHoweverTheyArrive) {
  std::mt19937 random(1);
  std::vector<std::string> sent;
  std::string stream;
  for (int i = 0; i < 300; ++i) {
    sent.emplace_back(random() % (1U << random() % 21), static_cast<char>(i));
    MessageWriter(stream, 'd').bytes(sent.back());
  }
  MemoryPool memory;
  FrameBuffer buffer(&memory);
  std::vector<std::string> received;
  for (size_t at = 0; at < stream.size();) {
    const std::span<char> space = buffer.free_space();
    const size_t wanted = 1 + random() % (1U << random() % 20);
    const size_t count = stream.copy(space.data(), std::min(space.size(), wanted), at);
    buffer.add(count);
    at += count;
    while (const auto message = buffer.next(max_message_bytes))
      received.emplace_back(message->body);
  }
  EXPECT_TRUE(received == sent);
  buffer.free_space();
  EXPECT_EQ(memory.used(), 0);
}

TEST(FrameBuffer, ALengthAloneReservesNothing) {
  MemoryPool memory;
  FrameBuffer buffer(&memory);
  buffer.add("Q\x3f\xff\xff\xff"s.copy(buffer.free_space().data(), 5));
  EXPECT_FALSE(buffer.next(max_message_bytes));
  buffer.free_space();
  EXPECT_EQ(memory.peak(), 0);
  EXPECT_THROW(buffer.next(max_login_message_bytes), FramingError);
}

TEST(ClientMessages, EveryTruncationIsRefused) {
  const std::string body = "p\0s\0\0\1\0\1\0\2\0\0\0\2ab\xff\xff\xff\xff\0\1\0\0"s;
  const BindMessage bind = decode_bind(body);
  ASSERT_EQ(bind.parameters.size(), 2);
  EXPECT_EQ(bind.parameters[0].bytes, "ab");
  EXPECT_EQ(bind.parameters[1].bytes, std::nullopt);
  EXPECT_EQ(bind.parameters[1].format, ValueFormat::Binary);
  for (size_t size = 0; size < body.size(); ++size) {
    EXPECT_THROW(decode_bind(body.substr(0, size)), SqlError) << size;
  }
  EXPECT_THROW(decode_bind(body + 'x'), SqlError);
}

TEST(ClientMessages, OptionsComeBeforeOtherKeys) {
  const StartupPacket packet =
      decode_startup_packet("\0\3\0\0a\0001\0user\0ann\0options\0-c a=2  --b-c=x\\ y\0\0"s);
  const decltype(packet.settings) expected = {{"a", "2"}, {"b_c", "x y"}, {"a", "1"}};
  EXPECT_EQ(packet.settings, expected);
  EXPECT_EQ(packet.database, "ann");
}

TEST(ServerMessages, AZeroByteCannotForgeAField) {
  std::string out;
  write_report(out, Severity::Error, SqlError(SqlState::SyntaxError, "a\0Hforged"s).at(3), "éé!");
  EXPECT_EQ(out, "E\0\0\0\x20SERROR\0VERROR\0C42601\0Ma\0P3\0\0"s);
}

}  // namespace
}  // namespace asofdb

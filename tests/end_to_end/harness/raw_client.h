#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace asofdb {

// The messages of a client, built by hand so that the tests share no code with the server.
namespace wire {

std::string int16(int value);
std::string int32(int64_t value);
std::string text(std::string_view value);
std::string message(char type, const std::string& body = {});
// A start-up packet, which has no type.
std::string packet(uint32_t code, const std::string& body = {});
// `parameters` are names and values in turn.
std::string startup(const std::vector<std::string>& parameters = {"user", "postgres"},
                    uint32_t version = 3 << 16);

std::string query(std::string_view sql);
std::string parse(std::string_view name, std::string_view sql, const std::vector<int>& types = {});
std::string bind(std::string_view portal, std::string_view statement,
                 const std::vector<std::optional<std::string>>& values = {},
                 const std::vector<int>& value_formats = {},
                 const std::vector<int>& result_formats = {});
std::string describe(char kind, std::string_view name);
std::string execute(std::string_view portal, int max_rows = 0);
std::string close(char kind, std::string_view name);
// Parse, Bind and Execute, all unnamed.
std::string run(std::string_view sql);
inline const std::string sync = message('S');
inline const std::string flush = message('H');

}  // namespace wire

struct RawMessage {
  char type = 0;  // zero once the server has closed the connection
  std::string body;

  // The field of an error or notice.
  std::string field(char code) const;
  // Short text such as "T(a:23)", "D(1,NULL)", "E(42601)" or "closed". Bytes that are not printable
  // are shown as <hex>.
  std::string summary() const;
};

// A socket to a loopback port. A wait of more than a minute throws.
class RawClient {
 public:
  explicit RawClient(int port);
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;
  ~RawClient();

  // Sends the packet, and returns the summaries of all up to ReadyForQuery.
  std::string log_in(const std::string& startup = wire::startup());
  // The body of BackendKeyData.
  const std::string& cancel_key() const { return cancel_key_; }

  void send(std::string_view bytes) const;
  void stop_sending() const;
  // Fewer only if the connection is closed.
  std::string receive_bytes(size_t count) const;
  RawMessage receive();
  // Summaries, separated by blanks, through a message of that type or the end of the connection.
  std::string receive_through(char type);

 private:
  int socket_;
  std::string cancel_key_;
};

}  // namespace asofdb

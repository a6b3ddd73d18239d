#include "tests/end_to_end/harness/raw_client.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <stdexcept>

namespace asofdb {

namespace wire {

namespace {

std::string format_list(const std::vector<int>& formats) {
  std::string bytes = int16(static_cast<int>(formats.size()));
  for (const int format : formats) bytes += int16(format);
  return bytes;
}

}  // namespace

std::string int16(int value) {
  return {static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string int32(int64_t value) {
  return int16(static_cast<int>(value >> 16)) + int16(static_cast<int>(value));
}

std::string text(std::string_view value) {
  return std::string(value) + '\0';
}

std::string message(char type, const std::string& body) {
  return type + int32(std::ssize(body) + 4) + body;
}

std::string packet(uint32_t code, const std::string& body) {
  return int32(std::ssize(body) + 8) + int32(code) + body;
}

std::string startup(const std::vector<std::string>& parameters, uint32_t version) {
  std::string body;
  for (const std::string& parameter : parameters) body += text(parameter);
  return packet(version, body + '\0');
}

std::string query(std::string_view sql) {
  return message('Q', text(sql));
}

std::string parse(std::string_view name, std::string_view sql, const std::vector<int>& types) {
  std::string body = text(name) + text(sql) + int16(static_cast<int>(types.size()));
  for (const int type : types) body += int32(type);
  return message('P', body);
}

std::string bind(std::string_view portal, std::string_view statement,
                 const std::vector<std::optional<std::string>>& values,
                 const std::vector<int>& value_formats, const std::vector<int>& result_formats) {
  std::string body = text(portal) + text(statement) + format_list(value_formats) +
                     int16(static_cast<int>(values.size()));
  for (const auto& value : values) body += value ? int32(std::ssize(*value)) + *value : int32(-1);
  return message('B', body + format_list(result_formats));
}

std::string describe(char kind, std::string_view name) {
  return message('D', kind + text(name));
}

std::string execute(std::string_view portal, int max_rows) {
  return message('E', text(portal) + int32(max_rows));
}

std::string close(char kind, std::string_view name) {
  return message('C', kind + text(name));
}

std::string run(std::string_view sql) {
  return parse("", sql) + bind("", "") + execute("");
}

}  // namespace wire

namespace {

class BodyCursor {
 public:
  explicit BodyCursor(std::string_view body) : rest_(body) {}

  bool at_end() const { return rest_.empty(); }
  std::string bytes(size_t count) {
    if (count > rest_.size()) throw std::runtime_error("a message from the server is too short");
    rest_.remove_prefix(count);
    return {rest_.data() - count, count};
  }
  int number(size_t width) {
    uint32_t value = 0;
    for (const char byte : bytes(width)) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<int>(value);
  }
  std::string text() {
    std::string value = bytes(rest_.find('\0'));
    bytes(1);
    return value;
  }

 private:
  std::string_view rest_;
};

std::string shown_bytes(const std::string& bytes) {
  bool is_printable = true;
  std::string hex;
  for (const char c : bytes) {
    is_printable = is_printable && ((c >= ' ' && c <= '~') || c == '\n' || c == '\t');
    hex += fmt::format("{:02x}", static_cast<uint8_t>(c));
  }
  return is_printable ? bytes : "<" + hex + ">";
}

// As name:type, then /modifier if it has one and * if it is binary.
std::string shown_field(BodyCursor& body) {
  std::string shown = body.text();
  body.bytes(6);
  shown += fmt::format(":{}", body.number(4));
  body.bytes(2);
  if (const int modifier = body.number(4); modifier != -1) shown += fmt::format("/{}", modifier);
  return shown + (body.number(2) == 1 ? "*" : "");
}

std::string shown_value(BodyCursor& body) {
  const int size = body.number(4);
  return size == -1 ? "NULL" : shown_bytes(body.bytes(size));
}

std::string shown_list(BodyCursor& body, size_t count_width, std::string (*show)(BodyCursor&)) {
  std::string shown;
  const int count = body.number(count_width);
  for (int i = 0; i < count; ++i) shown += (i > 0 ? "," : "") + show(body);
  return shown;
}

std::optional<std::string> shown_details(const RawMessage& message) {
  BodyCursor body(message.body);
  switch (message.type) {
    case 'T': return shown_list(body, 2, shown_field);
    case 'D': return shown_list(body, 2, shown_value);
    case 't':
      return shown_list(body, 2, [](BodyCursor& rest) { return std::to_string(rest.number(4)); });
    case 'v': {
      const std::string version = std::to_string(body.number(4));
      return version + ";" + shown_list(body, 4, [](BodyCursor& rest) { return rest.text(); });
    }
    case 'S': {
      const std::string name = body.text();
      return name + "=" + body.text();
    }
    case 'C': return body.text();
    case 'R': return std::to_string(body.number(4));
    case 'Z':
    case 'd': return shown_bytes(message.body);
    case 'E': return (message.field('S') == "FATAL" ? "FATAL " : "") + message.field('C');
    case 'N': return message.field('C');
    default: return std::nullopt;
  }
}

}  // namespace

std::string RawMessage::field(char code) const {
  for (BodyCursor fields(body); !fields.at_end();) {
    const std::string found = fields.bytes(1);
    if (found[0] == '\0') break;
    std::string value = fields.text();
    if (found[0] == code) return value;
  }
  return "";
}

std::string RawMessage::summary() const {
  if (type == 0) return "closed";
  const std::optional<std::string> details = shown_details(*this);
  return details ? fmt::format("{}({})", type, *details) : std::string(1, type);
}

RawClient::RawClient(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const timeval patience{60, 0};
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    close(socket_);
    throw std::runtime_error("could not connect");
  }
}

RawClient::~RawClient() {
  close(socket_);
}

std::string RawClient::log_in(const std::string& startup) {
  send(startup);
  return receive_through('Z');
}

void RawClient::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return;  // the next read shows that the connection is closed
    bytes.remove_prefix(sent);
  }
}

void RawClient::stop_sending() const {
  shutdown(socket_, SHUT_WR);
}

std::string RawClient::receive_bytes(size_t count) const {
  std::string bytes(count, '\0');
  size_t filled = 0;
  while (filled < count) {
    const ssize_t received = recv(socket_, bytes.data() + filled, count - filled, 0);
    if (received < 0 && errno == EAGAIN) throw std::runtime_error("the server sent nothing");
    if (received <= 0) break;
    filled += received;
  }
  bytes.resize(filled);
  return bytes;
}

RawMessage RawClient::receive() {
  const std::string header = receive_bytes(5);
  if (header.size() < 5) return {};
  RawMessage message{header[0], receive_bytes(BodyCursor(header.substr(1)).number(4) - 4)};
  if (message.type == 'K') cancel_key_ = message.body;
  return message;
}

std::string RawClient::receive_through(char type) {
  std::string summaries;
  while (true) {
    const RawMessage message = receive();
    summaries += (summaries.empty() ? "" : " ") + message.summary();
    if (message.type == type || message.type == 0) return summaries;
  }
}

}  // namespace asofdb

#include "protocol/client_messages.h"

#include <algorithm>
#include <cctype>

#include "common/error.h"
#include "common/types/text_form.h"
#include "protocol/big_endian.h"

namespace asofdb {

namespace {

constexpr uint32_t cancel_request_code = 80877102;
constexpr uint32_t ssl_request_code = 80877103;
constexpr uint32_t gss_request_code = 80877104;

class BodyReader {
 public:
  explicit BodyReader(std::string_view body) : rest_(body) {}

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) {
      throw SqlError(SqlState::ProtocolViolation, "insufficient data left in message");
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename T>
  T integer() {
    return load_big_endian<T>(&bytes(sizeof(T)).front());
  }

  std::optional<std::string_view> nullable_bytes() {
    const auto length = integer<int32_t>();
    if (length == -1) return std::nullopt;
    return bytes(static_cast<uint32_t>(length));
  }

  std::string_view text() {
    const size_t length = rest_.find('\0');
    if (length == std::string_view::npos) {
      throw SqlError(SqlState::ProtocolViolation, "invalid string in message");
    }
    const std::string_view taken = bytes(length + 1).substr(0, length);
    check_utf8(taken);
    return taken;
  }

  std::vector<ValueFormat> formats() {
    std::vector<ValueFormat> result(integer<uint16_t>());
    for (ValueFormat& format : result) {
      const auto code = integer<int16_t>();
      if (code != 0 && code != 1) {
        throw SqlError(SqlState::InvalidParameterValue, "unsupported format code: {}", code);
      }
      format = code == 1 ? ValueFormat::Binary : ValueFormat::Text;
    }
    return result;
  }

  void expect_end() const {
    if (!rest_.empty()) throw SqlError(SqlState::ProtocolViolation, "invalid message format");
  }

 private:
  std::string_view rest_;
};

// Blanks separate words, and a backslash makes the next character ordinary.
std::vector<std::string> split_option_words(std::string_view options) {
  std::vector<std::string> words;
  bool in_word = false;
  for (size_t i = 0; i < options.size(); ++i) {
    if (std::isspace(static_cast<unsigned char>(options[i])) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (options[i] == '\\' && ++i == options.size()) break;
    words.back() += options[i];
  }
  return words;
}

std::vector<std::pair<std::string, std::string>> settings_in_options(std::string_view options) {
  std::vector<std::pair<std::string, std::string>> settings;
  const std::vector<std::string> words = split_option_words(options);
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with("-c") && !word.starts_with("--")) {
      throw SqlError(SqlState::SyntaxError, "invalid command-line argument for server process: {}",
                     word);
    }
    const std::string assignment =
        word == "-c" && i + 1 < words.size() ? words[++i] : word.substr(2);
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw SqlError(SqlState::SyntaxError, "-c {} requires a value", assignment);
    }
    std::string name = assignment.substr(0, equals);
    std::replace(name.begin(), name.end(), '-', '_');
    settings.emplace_back(std::move(name), assignment.substr(equals + 1));
  }
  return settings;
}

void add_startup_parameter(StartupPacket& packet, std::string_view key, std::string_view value) {
  if (key == "user") {
    packet.user = value;
  } else if (key == "database") {
    packet.database = value;
  } else if (key == "options") {
    const auto settings = settings_in_options(value);
    packet.settings.insert(packet.settings.begin(), settings.begin(), settings.end());
  } else if (key == "replication") {
    if (value != "false" && value != "off" && value != "no" && value != "0") {
      throw unsupported("replication");
    }
  } else if (key.starts_with("_pq_.")) {
    packet.protocol_options.emplace_back(key);
    packet.needs_negotiation = true;
  } else {
    packet.settings.emplace_back(key, value);
  }
}

void read_startup_parameters(BodyReader& reader, uint32_t version, StartupPacket& packet) {
  if (version >> 16 != protocol_version_3_0 >> 16) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "unsupported frontend protocol {}.{}: server supports 3.0 to 3.0", version >> 16,
                   version & 0xffff);
  }
  packet.needs_negotiation = version != protocol_version_3_0;
  for (std::string_view key = reader.text(); !key.empty(); key = reader.text()) {
    add_startup_parameter(packet, key, reader.text());
  }
  if (packet.user.empty()) {
    throw SqlError(SqlState::InvalidAuthorizationSpecification,
                   "no PostgreSQL user name specified in startup packet");
  }
  if (packet.database.empty()) packet.database = packet.user;
}

}  // namespace

StartupPacket decode_startup_packet(std::string_view body) {
  BodyReader reader(body);
  StartupPacket packet;
  switch (const auto code = reader.integer<uint32_t>()) {
    case ssl_request_code: packet.kind = StartupPacket::Kind::SslRequest; break;
    case gss_request_code: packet.kind = StartupPacket::Kind::GssRequest; break;
    case cancel_request_code:
      packet.kind = StartupPacket::Kind::CancelRequest;
      packet.cancel_key.process_id = reader.integer<int32_t>();
      packet.cancel_key.secret = reader.integer<uint32_t>();
      break;
    default: read_startup_parameters(reader, code, packet);
  }
  reader.expect_end();
  return packet;
}

std::string_view decode_text_message(std::string_view body) {
  BodyReader reader(body);
  const std::string_view text = reader.text();
  reader.expect_end();
  return text;
}

void decode_empty_message(std::string_view body) {
  BodyReader(body).expect_end();
}

ParseMessage decode_parse(std::string_view body) {
  BodyReader reader(body);
  ParseMessage message;
  message.statement = reader.text();
  message.sql = reader.text();
  message.parameter_types.resize(reader.integer<uint16_t>());
  for (Oid& type : message.parameter_types) type = reader.integer<Oid>();
  reader.expect_end();
  return message;
}

BindMessage decode_bind(std::string_view body) {
  BodyReader reader(body);
  BindMessage message;
  message.portal = reader.text();
  message.statement = reader.text();
  const std::vector<ValueFormat> formats = reader.formats();
  message.parameters.resize(reader.integer<uint16_t>());
  if (formats.size() > 1 && formats.size() != message.parameters.size()) {
    throw SqlError(SqlState::ProtocolViolation,
                   "bind message has {} parameter formats but {} parameters", formats.size(),
                   message.parameters.size());
  }
  for (size_t i = 0; i < message.parameters.size(); ++i) {
    if (!formats.empty()) message.parameters[i].format = formats[formats.size() == 1 ? 0 : i];
    message.parameters[i].bytes = reader.nullable_bytes();
  }
  message.result_formats = reader.formats();
  reader.expect_end();
  return message;
}

TargetMessage decode_target(std::string_view body) {
  BodyReader reader(body);
  const char kind = reader.bytes(1)[0];
  const TargetMessage message{kind == 'P', reader.text()};
  reader.expect_end();
  if (kind != 'P' && kind != 'S') {
    throw SqlError(SqlState::ProtocolViolation, "invalid message subtype {}", int{kind});
  }
  return message;
}

ExecuteMessage decode_execute(std::string_view body) {
  BodyReader reader(body);
  ExecuteMessage message;
  message.portal = reader.text();
  message.max_rows = std::max(reader.integer<int32_t>(), 0);
  reader.expect_end();
  return message;
}

SaslInitialResponse decode_sasl_initial_response(std::string_view body) {
  BodyReader reader(body);
  SaslInitialResponse response;
  response.mechanism = reader.text();
  response.data = reader.nullable_bytes().value_or("");
  reader.expect_end();
  return response;
}

}  // namespace asofdb

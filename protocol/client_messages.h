#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/fields.h"

// The bodies of the messages that a client sends. Each decoder throws 08P01 for a malformed body
// and 22021 for text that is not UTF-8. Views point into the body.
namespace asofdb {

constexpr uint32_t protocol_version_3_0 = 3 << 16;

struct StartupPacket {
  enum class Kind : uint8_t { Startup, SslRequest, GssRequest, CancelRequest };

  Kind kind = Kind::Startup;
  CancelKey cancel_key;
  std::string user;
  std::string database;
  // In the order in which they take effect: those in `options`, then the other keys.
  std::vector<std::pair<std::string, std::string>> settings;
  // Whether the client asked for more than 3.0, and the protocol options that it named.
  bool needs_negotiation = false;
  std::vector<std::string> protocol_options;
};
// Also throws 0A000 for another major version or for replication, and 28000 if no user is named.
StartupPacket decode_startup_packet(std::string_view body);

// Query and CopyFail.
std::string_view decode_text_message(std::string_view body);
// Sync, Flush and CopyDone.
void decode_empty_message(std::string_view body);

struct ParseMessage {
  std::string_view statement;
  std::string_view sql;
  std::vector<Oid> parameter_types;
};
ParseMessage decode_parse(std::string_view body);

struct EncodedParameter {
  ValueFormat format = ValueFormat::Text;
  std::optional<std::string_view> bytes;  // none for NULL
};

struct BindMessage {
  std::string_view portal;
  std::string_view statement;
  std::vector<EncodedParameter> parameters;
  // None for all text, one for all columns, or one for each.
  std::vector<ValueFormat> result_formats;
};
BindMessage decode_bind(std::string_view body);

// Describe and Close.
struct TargetMessage {
  bool is_portal = false;
  std::string_view name;
};
TargetMessage decode_target(std::string_view body);

struct ExecuteMessage {
  std::string_view portal;
  uint32_t max_rows = 0;  // zero for all
};
ExecuteMessage decode_execute(std::string_view body);

struct SaslInitialResponse {
  std::string_view mechanism;
  std::string_view data;
};
SaslInitialResponse decode_sasl_initial_response(std::string_view body);

}  // namespace asofdb

#include "protocol/server_messages.h"

#include <algorithm>

#include "protocol/client_messages.h"
#include "protocol/message_writer.h"

namespace asofdb {

namespace {

void write_copy_response(std::string& out, char type, ValueFormat format, size_t column_count) {
  MessageWriter message(out, type);
  message.byte(static_cast<char>(format));
  message.int16(static_cast<int>(column_count));
  for (size_t i = 0; i < column_count; ++i) message.int16(static_cast<int>(format));
}

// Counts characters from 1.
size_t character_position(std::string_view sql, size_t offset) {
  const std::string_view before = sql.substr(0, offset);
  return 1 + std::count_if(before.begin(), before.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

void write_signal(std::string& out, Signal signal) {
  const MessageWriter message(out, static_cast<char>(signal));
}

void write_authentication(std::string& out, AuthenticationStep step, std::string_view data) {
  MessageWriter message(out, 'R');
  message.int32(static_cast<int32_t>(step));
  message.bytes(data);
}

void write_negotiate_version(std::string& out, std::span<const std::string> unknown_options) {
  MessageWriter message(out, 'v');
  message.int32(protocol_version_3_0);
  message.int32(std::ssize(unknown_options));
  for (const std::string& option : unknown_options) message.text(option);
}

void write_cancel_key(std::string& out, CancelKey key) {
  MessageWriter message(out, 'K');
  message.int32(key.process_id);
  message.int32(key.secret);
}

void write_parameter_status(std::string& out, std::string_view name, std::string_view value) {
  MessageWriter message(out, 'S');
  message.text(name);
  message.text(value);
}

void write_notification(std::string& out, int32_t process_id, std::string_view channel,
                        std::string_view payload) {
  MessageWriter message(out, 'A');
  message.int32(process_id);
  message.text(channel);
  message.text(payload);
}

void write_ready(std::string& out, TransactionStatus status) {
  MessageWriter(out, 'Z').byte(static_cast<char>(status));
}

void write_parameter_description(std::string& out, std::span<const Type> types) {
  MessageWriter message(out, 't');
  message.int16(static_cast<int>(types.size()));
  for (const Type type : types) message.int32(type.oid());
}

void write_row_description(std::string& out, std::span<const Field> fields,
                           std::span<const ValueFormat> formats) {
  MessageWriter message(out, 'T');
  message.int16(static_cast<int>(fields.size()));
  for (size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    message.text(field.name);
    message.int32(field.table);
    message.int16(field.attribute_number);
    message.int32(field.type.oid());
    message.int16(field.type.is_array ? -1 : type_info(field.type.id).length);
    message.int32(field.type.declared_typmod());
    message.int16(formats.empty() ? 0 : static_cast<int>(formats[i]));
  }
}

void write_command_complete(std::string& out, std::string_view tag) {
  MessageWriter(out, 'C').text(tag);
}

void write_copy_in_response(std::string& out, ValueFormat format, size_t column_count) {
  write_copy_response(out, 'G', format, column_count);
}

void write_copy_out_response(std::string& out, ValueFormat format, size_t column_count) {
  write_copy_response(out, 'H', format, column_count);
}

void write_copy_data(std::string& out, std::string_view data) {
  MessageWriter(out, 'd').bytes(data);
}

void write_report(std::string& out, Severity severity, const SqlError& error,
                  std::string_view sql) {
  MessageWriter message(out, severity >= Severity::Error ? 'E' : 'N');
  const auto field = [&](char code, std::string_view value) {
    if (value.empty()) return;
    message.byte(code);
    message.text(value);
  };
  field('S', severity_name(severity));
  field('V', severity_name(severity));
  field('C', sql_state_code(error.state()));
  field('M', error.message());
  field('D', error.detail());
  field('H', error.hint());
  if (error.offset() != no_offset && !sql.empty()) {
    field('P', std::to_string(character_position(sql, error.offset())));
  }
  field('W', error.context());
  field('s', error.subject().schema);
  field('t', error.subject().table);
  field('c', error.subject().column);
  field('d', error.subject().data_type);
  field('n', error.subject().constraint);
  field('R', error.routine());
  message.byte('\0');
}

std::string_view severity_name(Severity severity) {
  constexpr std::string_view names[] = {"DEBUG", "LOG", "NOTICE", "WARNING", "ERROR", "FATAL"};
  return names[static_cast<size_t>(severity)];
}

}  // namespace asofdb

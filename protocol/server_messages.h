#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/error.h"
#include "protocol/fields.h"

// The messages that the server sends. Each function appends one to `out`.
namespace asofdb {

// Those with no body.
enum class Signal : char {
  ParseComplete = '1',
  BindComplete = '2',
  CloseComplete = '3',
  NoData = 'n',
  PortalSuspended = 's',
  EmptyQuery = 'I',
  CopyDone = 'c',
};
void write_signal(std::string& out, Signal signal);

enum class AuthenticationStep : int32_t { Ok = 0, Sasl = 10, SaslContinue = 11, SaslFinal = 12 };
void write_authentication(std::string& out, AuthenticationStep step, std::string_view data = {});
void write_negotiate_version(std::string& out, std::span<const std::string> unknown_options);
void write_cancel_key(std::string& out, CancelKey key);
void write_parameter_status(std::string& out, std::string_view name, std::string_view value);
void write_notification(std::string& out, int32_t process_id, std::string_view channel,
                        std::string_view payload);
void write_ready(std::string& out, TransactionStatus status);

void write_parameter_description(std::string& out, std::span<const Type> types);
// `formats` has one entry for each field, or none for all text.
void write_row_description(std::string& out, std::span<const Field> fields,
                           std::span<const ValueFormat> formats);
void write_command_complete(std::string& out, std::string_view tag);

void write_copy_in_response(std::string& out, ValueFormat format, size_t column_count);
void write_copy_out_response(std::string& out, ValueFormat format, size_t column_count);
void write_copy_data(std::string& out, std::string_view data);

// An ErrorResponse or a NoticeResponse, by severity. `sql` is what the error's offset points into.
void write_report(std::string& out, Severity severity, const SqlError& error,
                  std::string_view sql = {});

std::string_view severity_name(Severity severity);

}  // namespace asofdb

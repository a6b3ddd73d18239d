#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/settings.h"
#include "common/types/binary_form.h"
#include "common/types/text_form.h"
#include "protocol/client_messages.h"
#include "protocol/fields.h"

namespace asofdb {

// Turns batches into DataRow messages. Thread-safe.
class DataRowWriter {
 public:
  // `formats` has one entry for each field, or none for all text. `settings` must outlive this.
  DataRowWriter(std::span<const Field> fields, std::span<const ValueFormat> formats,
                const Settings& settings);

  // Also appends, for each row, the size of `out` after it.
  void append(const Batch& batch, std::string& out, std::vector<size_t>& row_ends) const;

 private:
  // One of the two is set.
  struct Printer {
    TextPrinter text = nullptr;
    BinaryPrinter binary = nullptr;
  };

  std::vector<Printer> printers_;
  const Settings& settings_;
};

// A parameter of a Bind message. Throws what the type's input does.
Value decode_parameter(const EncodedParameter& parameter, Type type, const Settings& settings);

}  // namespace asofdb

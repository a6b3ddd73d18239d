#include "common/types/nested/record.h"

#include <algorithm>

#include "common/error.h"
#include "common/types/bytes.h"
#include "common/types/nested/array.h"
#include "common/types/nested/value_bytes.h"

namespace asofdb {
namespace {

// Followed by the field's name and its value. It has no padding, so equal records have equal bytes.
struct FieldHeader {
  Type type;
  uint16_t is_null;
  uint16_t depth;  // of the records within the value
  uint32_t name_size;
  uint32_t value_size;
};
static_assert(std::has_unique_object_representations_v<FieldHeader>);

template <typename Visitor>
void visit_fields(std::string_view record, Visitor visit) {
  while (!record.empty()) {
    const auto header = unaligned::load<FieldHeader>(record);
    record.remove_prefix(sizeof(header));
    visit(header, record.substr(0, header.name_size),
          record.substr(header.name_size, header.value_size));
    record.remove_prefix(header.name_size + header.value_size);
  }
}

int record_depth(Type type, std::string_view bytes) {
  if (type.id != TypeId::Record) return 0;
  int depth = 1;
  if (type.is_array) {
    const ArrayReader array(bytes, type.element());
    for (uint32_t i = 0; i < array.size(); ++i) {
      depth = std::max(depth, record_depth(array.element_type(), array.string_at(i)));
    }
  } else {
    visit_fields(bytes, [&](const FieldHeader& header, std::string_view, std::string_view) {
      depth = std::max(depth, header.depth + 1);
    });
  }
  return depth;
}

}  // namespace

void append_record_field(std::string& record, std::string_view name, const Value& value) {
  const std::string bytes = value.is_null() ? "" : bytes_of_value(value);
  const int depth = record_depth(value.type(), bytes);
  if (depth >= max_record_depth) {
    throw SqlError(SqlState::StatementTooComplex, "records are nested more than {} deep",
                   max_record_depth);
  }
  unaligned::append(
      record, FieldHeader{value.type(), value.is_null(), static_cast<uint16_t>(depth),
                          static_cast<uint32_t>(name.size()), static_cast<uint32_t>(bytes.size())});
  record += name;
  record += bytes;
}

void append_record_field(std::string& record, std::string_view name, const Vector& values,
                         uint32_t row) {
  append_record_field(record, name, values.value_at(row));
}

std::vector<RecordField> read_record(std::string_view record) {
  std::vector<RecordField> fields;
  visit_fields(record, [&](const FieldHeader& header, std::string_view name,
                           std::string_view bytes) {
    fields.push_back({std::string(name), header.is_null ? Value::null(header.type)
                                                        : value_from_bytes(header.type, bytes)});
  });
  return fields;
}

}  // namespace asofdb

#include "common/types/nested/well_formed.h"

#include "common/types/bytes.h"
#include "common/types/nested/array.h"
#include "common/types/nested/jsonb.h"
#include "common/types/nested/jsonb_layout.h"
#include "common/types/nested/range.h"
#include "common/types/numeric/numeric.h"
#include "common/types/scalars/point.h"

namespace asofdb {
namespace {

// `bytes` should be `count` end offsets of 32 bits, and then just the parts that they delimit.
template <typename Predicate>
bool all_delimited_parts(std::string_view bytes, size_t count, Predicate is_sound) {
  if (count > bytes.size() / sizeof(uint32_t)) return false;
  const std::string_view parts = bytes.substr(count * sizeof(uint32_t));
  size_t begin = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t end = unaligned::load<uint32_t>(bytes, i * sizeof(uint32_t));
    if (end < begin || end > parts.size() || !is_sound(i, parts.substr(begin, end - begin))) {
      return false;
    }
    begin = end;
  }
  return begin == parts.size();
}

bool is_well_formed_jsonb(std::string_view bytes, int levels_left) {
  if (bytes.empty()) return false;
  const JsonKind kind = Jsonb(bytes).kind();
  if (kind == JsonKind::Boolean) return bytes.size() == 2;
  if (!Jsonb(bytes).is_container()) return kind < JsonKind::Boolean;
  if (levels_left == 0 || bytes.size() < jsonb_ends_offset) return false;
  const auto count = unaligned::load<uint32_t>(bytes, jsonb_count_offset);
  return all_delimited_parts(bytes.substr(jsonb_ends_offset), count, [&](size_t, auto child) {
    return is_well_formed_jsonb(child, levels_left - 1);
  });
}

bool is_well_formed_array(std::string_view bytes, Type element) {
  constexpr size_t header_bytes = sizeof(uint32_t) + sizeof(int32_t);
  if (bytes.size() < header_bytes) return bytes.empty();
  const size_t size = unaligned::load<uint32_t>(bytes);
  const size_t slots_begin = header_bytes + (size + 7) / 8;
  if (bytes.size() < slots_begin) return false;
  const std::string_view slots = bytes.substr(slots_begin);
  if (element.layout() != Layout::String) return slots.size() == size * element.width();
  const ArrayReader array(bytes, element);
  return all_delimited_parts(slots, size, [&](size_t i, std::string_view value) {
    return array.is_null(i) ? value.empty() : is_well_formed(value, element);
  });
}

bool is_serialized(Type type) {
  return type.layout() == Layout::String &&
         (has_array_form(type) || type.id == TypeId::Numeric || type.id == TypeId::Jsonb ||
          type.id == TypeId::Record || type.id == TypeId::Point || type.is_range());
}

}  // namespace

bool is_well_formed(std::string_view bytes, Type type) {
  if (has_array_form(type)) return is_well_formed_array(bytes, type.element());
  if (type.id == TypeId::Numeric) return is_encoded_numeric(bytes);
  if (type.id == TypeId::Jsonb) return is_well_formed_jsonb(bytes, max_json_depth);
  if (type.id == TypeId::Point) return bytes.size() == sizeof(PlanePoint);
  if (type.is_range()) return RangeType(type).is_stored_form(bytes);
  return type.id != TypeId::Record;
}

bool is_well_formed(const Vector& values) {
  if (!is_serialized(values.type())) return true;
  const uint32_t rows = values.is_constant() ? std::min(values.size(), 1U) : values.size();
  for (uint32_t row = 0; row < rows; ++row) {
    const std::string_view bytes = values.string_at(row);
    if (values.is_null(row) ? !bytes.empty() : !is_well_formed(bytes, values.type())) return false;
  }
  return true;
}

}  // namespace asofdb

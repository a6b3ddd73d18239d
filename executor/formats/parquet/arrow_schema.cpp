#include "executor/formats/parquet/arrow_schema.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "common/types/bytes.h"
#include "executor/formats/parquet/arrow_message_generated.h"

namespace asofdb::parquet {
namespace {

constexpr std::string_view arrow_schema_key = "ARROW:schema";
// A message starts with this, except in old files, and then with its size.
constexpr std::string_view continuation_mark = "\xff\xff\xff\xff";
constexpr int16_t arrow_format_version = 4;

const arrow::Schema* verified_schema(std::string_view message) {
  if (message.starts_with(continuation_mark)) message.remove_prefix(continuation_mark.size());
  if (message.size() < sizeof(uint32_t)) return nullptr;
  message.remove_prefix(sizeof(uint32_t));
  constexpr flatbuffers::uoffset_t max_depth = 300;
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(message.data()), message.size(),
                                 max_depth);
  if (!arrow::VerifyMessageBuffer(verifier)) return nullptr;
  return arrow::GetMessage(message.data())->header_as_Schema();
}

template <typename ArrowType>
std::optional<ClockUnit> unit_of(const ArrowType* type) {
  if (type == nullptr || type->unit() < arrow::Unit::MIN || type->unit() > arrow::Unit::MAX) {
    return std::nullopt;
  }
  return static_cast<ClockUnit>(type->unit());
}

class ArrowMessageWriter {
 public:
  using FieldOffset = flatbuffers::Offset<arrow::Field>;

  FieldOffset add_leaf(const SchemaElement& leaf, std::optional<ClockUnit> duration) {
    const TypeOffset type =
        duration ? typed(arrow::CreateDuration(out_, arrow::Unit(*duration))) : add_type(leaf);
    return add_field(leaf.name, type, {});
  }

  FieldOffset add_list(const std::string& name, FieldOffset element) {
    return add_field(name, typed(arrow::CreateList(out_)), {element});
  }

  std::string finish(const std::vector<FieldOffset>& columns) {
    const auto schema = arrow::CreateSchemaDirect(out_, &columns);
    out_.Finish(
        arrow::CreateMessage(out_, arrow_format_version, arrow::Header::Schema, schema.Union()));
    const uint32_t padded_size = (out_.GetSize() + 7) / 8 * 8;
    std::string message(continuation_mark);
    unaligned::append(message, padded_size);
    message.append(reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize());
    return message.append(padded_size - out_.GetSize(), '\0');
  }

 private:
  using TypeOffset = std::pair<arrow::DataType, flatbuffers::Offset<void>>;

  template <typename ArrowType>
  static TypeOffset typed(flatbuffers::Offset<ArrowType> type) {
    return {arrow::DataType{arrow::DataTypeTraits<ArrowType>::enum_value}, type.Union()};
  }

  FieldOffset add_field(const std::string& name, TypeOffset type,
                        const std::vector<FieldOffset>& children) {
    return arrow::CreateFieldDirect(out_, name.c_str(), true, type.first, type.second, &children);
  }

  TypeOffset add_type(const SchemaElement& leaf) {
    const LogicalType& logical = leaf.logical_type;
    const auto& is = logical.__isset;
    if (is.text) return typed(arrow::CreateUtf8(out_));
    if (is.date) return typed(arrow::CreateDate(out_, arrow::DateUnit::Days));
    if (is.time) return typed(arrow::CreateTime(out_, arrow::Unit::Micros, 64));
    if (is.decimal) return typed(arrow::CreateDecimal(out_, leaf.precision, leaf.scale));
    if (is.timestamp) {
      const ClockType& clock = logical.timestamp;
      const arrow::Unit unit = clock.unit.__isset.nanos ? arrow::Unit::Nanos : arrow::Unit::Micros;
      return typed(arrow::CreateTimestampDirect(out_, unit, clock.is_utc ? "UTC" : nullptr));
    }
    switch (leaf.type) {
      case PhysicalType::Boolean: return typed(arrow::CreateBoolean(out_));
      case PhysicalType::Int32:
        return typed(arrow::CreateInteger(
            out_, leaf.converted_type == ConvertedType::Int16 ? 16 : 32, true));
      case PhysicalType::Int64: return typed(arrow::CreateInteger(out_, 64, true));
      case PhysicalType::Float:
        return typed(arrow::CreateFloatingPoint(out_, arrow::Precision::Single));
      case PhysicalType::Double:
        return typed(arrow::CreateFloatingPoint(out_, arrow::Precision::Double));
      case PhysicalType::FixedByteArray:
        return typed(arrow::CreateFixedBinary(out_, leaf.type_length));
      default: return typed(arrow::CreateBinary(out_));
    }
  }

  flatbuffers::FlatBufferBuilder out_;
};

}  // namespace

ArrowField ArrowField::child(size_t index) const {
  const auto* children = field_ ? field_->children() : nullptr;
  return ArrowField(children && index < children->size() ? children->Get(index) : nullptr);
}

std::optional<ClockUnit> ArrowField::duration_unit() const {
  return unit_of(field_ ? field_->type_as_Duration() : nullptr);
}

std::optional<ClockUnit> ArrowField::timestamp_unit() const {
  return unit_of(field_ ? field_->type_as_Timestamp() : nullptr);
}

ArrowSchema::ArrowSchema(const Footer& footer) {
  const auto found = std::ranges::find(footer.key_values, arrow_schema_key, &KeyValue::key);
  if (found == footer.key_values.end() || !absl::Base64Unescape(found->value, &message_)) return;
  const arrow::Schema* schema = verified_schema(message_);
  if (schema == nullptr || schema->fields() == nullptr) return;
  for (const arrow::Field* field : *schema->fields()) {
    if (const auto* name = field->name()) {
      columns_.emplace(std::string_view(name->c_str(), name->size()), field);
    }
  }
}

ArrowField ArrowSchema::column(std::string_view name) const {
  const auto found = columns_.find(name);
  return ArrowField(found == columns_.end() ? nullptr : found->second);
}

void add_arrow_schema(const std::unordered_map<std::string, ClockUnit>& durations, Footer& footer) {
  ArrowMessageWriter writer;
  std::vector<ArrowMessageWriter::FieldOffset> columns;
  for (size_t i = 1; i < footer.schema.size(); ++i) {
    const SchemaElement& column = footer.schema[i];
    const bool is_list = column.child_count > 0;
    if (is_list) i += 2;
    const auto duration = durations.find(column.name);
    const auto leaf = writer.add_leaf(footer.schema[i], duration == durations.end()
                                                            ? std::nullopt
                                                            : std::optional(duration->second));
    columns.push_back(is_list ? writer.add_list(column.name, leaf) : leaf);
  }
  footer.__isset.key_values = true;
  KeyValue& pair = footer.key_values.emplace_back();
  pair.key = arrow_schema_key;
  pair.__set_value(absl::Base64Escape(writer.finish(columns)));
}

}  // namespace asofdb::parquet

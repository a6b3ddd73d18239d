#include <algorithm>
#include <map>
#include <memory>
#include <optional>

#include "common/types/datetime/time_unit.h"
#include "common/types/nested/array.h"
#include "common/types/nested/record.h"
#include "common/types/text_form.h"
#include "functions/json/json_form.h"
#include "functions/json/json_groups.h"
#include "functions/registry/streamed_rows.h"

// json_to_record, json_populate_record and their kin, which make rows of JSON objects.
namespace asofdb {
namespace {

// Fills columns from the members of the same names. Thread-safe.
class ObjectReader {
 public:
  // A call's last argument is the JSON. A record before it has the values of missing members.
  ObjectReader(const JsonForm& form, std::string function, std::vector<NamedType> columns)
      : form_(form), function_(std::move(function)), columns_(std::move(columns)) {
    for (size_t i = 0; i < columns_.size(); ++i) positions_.emplace(columns_[i].name, i);
  }

  void set_record(const ScalarCall& call, uint32_t row, VectorBuilder& out) const {
    if (call.args.back().is_null(row)) {
      const bool has_base = call.args.size() == 2 && !call.args[0].is_null(row);
      return has_base ? out.set_string(row, call.args[0].string_at(row)) : out.set_null(row);
    }
    const Batch fields = single_row(call, row);
    std::string record;
    for (size_t i = 0; i < columns_.size(); ++i) {
      append_record_field(record, columns_[i].name, fields.columns[i], 0);
    }
    out.set_string(row, record);
  }

  NextRows open_object(const ScalarCall& call) const {
    return [row = single_row(call, 0)](uint32_t) mutable { return std::exchange(row, Batch()); };
  }

  NextRows open_array(const ScalarCall& call) const {
    if (call.args.back().is_null(0)) return [](uint32_t) { return Batch(); };
    const std::string_view array = call.args.back().string_at(0);
    require_argument(array, JsonKind::Array);
    return [this, array, base = base_row(call, 0), &context = call.context,
            position = size_t{0}](uint32_t max_rows) mutable {
      std::vector<std::string_view> objects;
      while (objects.size() < max_rows) {
        const std::optional<std::string_view> element = form_.next_element(array, position);
        if (!element) break;
        if (form_.kind(*element) != JsonKind::Object) {
          throw SqlError(SqlState::InvalidParameterValue,
                         "argument of {} must be an array of objects", function_);
        }
        objects.push_back(*element);
      }
      return objects.empty() ? Batch() : read_rows(objects, base, context);
    };
  }

 private:
  void require_argument(std::string_view json, JsonKind wanted) const {
    const JsonKind kind = form_.kind(json);
    if (kind == wanted) return;
    throw SqlError(SqlState::InvalidParameterValue, "cannot call {} on {}", function_,
                   kind == JsonKind::Array    ? "an array"
                   : kind == JsonKind::Object ? "an object"
                                              : "a scalar");
  }

  std::vector<Value> base_row(const ScalarCall& call, uint32_t row) const {
    std::vector<Value> values;
    if (call.args.size() == 1 || call.args[0].is_null(row)) {
      for (const NamedType& column : columns_) values.push_back(Value::null(column.type));
      return values;
    }
    const std::vector<RecordField> fields = read_record(call.args[0].string_at(row));
    const auto is_alike = [](const RecordField& field, const NamedType& column) {
      return field.value.type().oid() == column.type.oid();
    };
    if (!std::ranges::equal(fields, columns_, is_alike)) {
      throw SqlError(SqlState::DatatypeMismatch,
                     "function return row and query-specified return row do not match");
    }
    const Settings& settings = call.context.settings;
    for (const RecordField& field : fields) {
      const Type type = columns_[values.size()].type;
      values.push_back(field.value.type() == type ? field.value
                       : field.value.is_null()
                           ? Value::null(type)
                           : parse_value(print_value(field.value, settings), type, settings));
    }
    return values;
  }

  Batch single_row(const ScalarCall& call, uint32_t row) const {
    const Vector& json = call.args.back();
    const std::string no_members = form_.from_json("{}");
    const std::string_view object = json.is_null(row) ? no_members : json.string_at(row);
    require_argument(object, JsonKind::Object);
    return read_rows({&object, 1}, base_row(call, row), call.context);
  }

  Batch read_rows(std::span<const std::string_view> objects, const std::vector<Value>& base,
                  const FunctionContext& context) const {
    // By column and then by row. Of equal keys, the last counts.
    std::vector<std::optional<std::string_view>> members(columns_.size() * objects.size());
    for (size_t row = 0; row < objects.size(); ++row) {
      check_cancellation(context);
      for (size_t position = 0; const auto member = form_.next_member(objects[row], position);) {
        const auto [first, last] = positions_.equal_range(member->key);
        for (auto named = first; named != last; ++named) {
          members[named->second * objects.size() + row] = member->value;
        }
      }
    }
    Batch rows{{}, static_cast<uint32_t>(objects.size())};
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Type type = columns_[i].type;
      std::optional<Settings> for_times;
      if (is_read_as_time(type)) {
        for_times = context.settings.for_reading_times(context.transaction_start);
      }
      std::vector<Value> values;
      for (const auto& member : std::span(members).subspan(i * rows.size, rows.size)) {
        values.push_back(member
                             ? read_value(*member, type, for_times ? *for_times : context.settings)
                             : base[i]);
      }
      rows.columns.push_back(vector_of(type, values));
    }
    return rows;
  }

  Value read_value(std::string_view json, Type type, const Settings& settings) const {
    const JsonKind kind = form_.kind(json);
    if (kind == JsonKind::Null) return Value::null(type);
    if (type.is(TypeId::Json) || type.is(TypeId::Jsonb)) {
      const Value value = Value::of_bytes(form_.type(), std::string(json));
      return type.is(form_.type()) ? value
                                   : parse_value(print_value(value, settings), type, settings);
    }
    if (!type.is_array || kind == JsonKind::String) {
      return parse_value(form_.as_text(json).value(), type, settings);
    }
    if (kind != JsonKind::Array) {
      throw SqlError(SqlState::InvalidTextRepresentation, "expected JSON array");
    }
    std::vector<Value> elements;
    for (size_t position = 0; const auto element = form_.next_element(json, position);) {
      if (elements.empty() && form_.kind(*element) == JsonKind::Array) {
        throw unsupported("a multidimensional array");
      }
      elements.push_back(read_value(*element, type.element(), settings));
    }
    return array_value(type, elements);
  }

  const JsonForm& form_;
  std::string function_;
  std::vector<NamedType> columns_;
  std::multimap<std::string, size_t> positions_;
};

std::shared_ptr<const ObjectReader> reader_for(const JsonForm& form, const std::string& function,
                                               const BoundCall& call) {
  if (!call.result.is(TypeId::Record)) {
    throw SqlError(SqlState::DatatypeMismatch, "first argument of {} must be a row type", function);
  }
  if (call.context.result_columns == nullptr) {
    throw SqlError(SqlState::FeatureNotSupported, "could not determine row type for result of {}",
                   function)
        .with_hint("Call the function in the FROM clause, with a column definition list.");
  }
  return std::make_shared<ObjectReader>(form, function, *call.context.result_columns);
}

void add_record_function(FunctionRegistry& registry, const JsonForm& form, const std::string& name,
                         const Signature& signature) {
  registry.add_kernel(name, signature)
      .stable()
      .accepts_nulls()
      .on_bind([&form](BoundCall& call, ScalarFunction& function) {
        function.kernel = generic_kernel(
            std::bind_front(&ObjectReader::set_record, reader_for(form, function.name, call)));
        for (const NamedType& column : *call.context.result_columns) {
          function.variant +=
              fmt::format("{}:{} {},", column.name.size(), column.name, column.type.declaration());
        }
      });
  for (const auto open : {&ObjectReader::open_object, &ObjectReader::open_array}) {
    const auto bind = [&form, open](BoundCall& call, SetFunction& function) {
      function.open = open_streamed(std::bind_front(open, reader_for(form, function.name, call)),
                                    call.result, false);
      function.columns = *call.context.result_columns;
      function.volatility = Volatility::Stable;
      if (open != &ObjectReader::open_object) return;
      function.estimate_rows = [](std::span<const Value* const>) { return 1.0; };
    };
    registry.add_set_function(open == &ObjectReader::open_array ? name + "set" : name,
                              {signature, bind});
  }
}

}  // namespace

void register_json_records(FunctionRegistry& registry, const JsonForm& form) {
  add_record_function(registry, form, form.name() + "_to_record",
                      {.params = {form.type()}, .result = TypeId::Record, .has_open_result = true});
  add_record_function(registry, form, form.name() + "_populate_record",
                      {.params = {Pseudo::AnyElement, form.type()},
                       .result = Pseudo::AnyElement,
                       .has_open_result = true});
}

}  // namespace asofdb

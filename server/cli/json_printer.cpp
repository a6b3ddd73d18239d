#include <cctype>

#include "common/types/nested/json.h"
#include "server/cli/result_printer.h"

namespace asofdb {

namespace {

class JsonCellEncoder final : public CellEncoder {
 public:
  JsonCellEncoder(std::span<const Field> fields, SessionValuesPtr settings)
      : CellEncoder(fields, std::move(settings), ",\n{", ",", "}") {
    for (const Field& field : fields) {
      append_json_string(field.name, keys_.emplace_back());
      keys_.back() += ':';
      types_.push_back(field.type);
    }
  }

 private:
  void append_cell(size_t column, const std::string* text, std::string& out) const override {
    const Type type = types_[column];
    out += keys_[column];
    if (text == nullptr) {
      out += "null";
    } else if (type.is(TypeId::Bool)) {
      out += *text == "t" ? "true" : "false";
    } else if (type.is(TypeId::Json) || type.is(TypeId::Jsonb) ||
               (type.is_number() && std::isdigit(text->back()) != 0)) {  // not NaN or Infinity
      out += *text;
    } else {
      append_json_string(*text, out);
    }
  }

  std::vector<std::string> keys_;
  std::vector<Type> types_;
};

class JsonPrinter final : public ResultPrinter {
 public:
  explicit JsonPrinter(std::span<const Field> fields) : fields_(fields.begin(), fields.end()) {}

  std::shared_ptr<const RowEncoder> encoder(SessionValuesPtr settings) const override {
    return std::make_shared<JsonCellEncoder>(fields_, std::move(settings));
  }
  void print(std::string_view rows) override {
    if (!std::exchange(has_rows_, true)) {
      write_output("[");
      rows.remove_prefix(1);  // the comma before the first row
    }
    write_output(rows);
  }
  void finish() override { write_output(has_rows_ ? "\n]\n" : "[]\n"); }

 private:
  std::vector<Field> fields_;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<ResultPrinter> make_json_printer(std::span<const Field> fields) {
  return std::make_unique<JsonPrinter>(fields);
}

}  // namespace asofdb

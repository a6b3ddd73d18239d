#include "server/cli/result_printer.h"

namespace asofdb {

namespace {

void append_csv_cell(std::string_view text, std::string& out) {
  // An unquoted \. would end the data if this output were fed to COPY.
  if (text.find_first_of(",\"\r\n") == std::string_view::npos && text != "\\.") {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

class CsvCellEncoder final : public CellEncoder {
 public:
  CsvCellEncoder(std::span<const Field> fields, SessionValuesPtr settings)
      : CellEncoder(fields, std::move(settings), "", ",", fields.empty() ? "" : "\n") {}

 private:
  void append_cell(size_t, const std::string* text, std::string& out) const override {
    if (text != nullptr) append_csv_cell(*text, out);
  }
};

class CsvPrinter final : public ResultPrinter {
 public:
  explicit CsvPrinter(std::span<const Field> fields) : fields_(fields.begin(), fields.end()) {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (i > 0) header_ += ',';
      append_csv_cell(fields[i].name, header_);
    }
    header_ += '\n';
  }

  std::shared_ptr<const RowEncoder> encoder(SessionValuesPtr settings) const override {
    return std::make_shared<CsvCellEncoder>(fields_, std::move(settings));
  }
  void print(std::string_view rows) override {
    finish();
    write_output(rows);
  }
  void finish() override { write_output(std::exchange(header_, {})); }

 private:
  std::vector<Field> fields_;
  std::string header_;  // held back, so that a query that fails at once prints nothing
};

}  // namespace

std::unique_ptr<ResultPrinter> make_csv_printer(std::span<const Field> fields) {
  return std::make_unique<CsvPrinter>(fields);
}

}  // namespace asofdb

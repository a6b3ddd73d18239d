#include <algorithm>

#include "common/memory/buffer.h"
#include "server/cli/error_text.h"
#include "server/cli/result_printer.h"

namespace asofdb {

namespace {

// Spells out the control characters but newline, so that data cannot drive the terminal.
void append_printable(std::string_view text, std::string& out) {
  size_t line_start = out.size();
  for (const char c : text) {
    if (c == '\t') {
      out.append(8 - display_width(std::string_view(out).substr(line_start)) % 8, ' ');
    } else if (c == '\r') {
      out += "\\r";
    } else if (c != '\n' && (static_cast<unsigned char>(c) < ' ' || c == 0x7f)) {
      out += fmt::format("\\x{:02X}", int{c});
    } else {
      out += c;
    }
    if (c == '\n') line_start = out.size();
  }
}

// Ends each cell with a zero byte, which no printable text has.
class TableCellEncoder final : public CellEncoder {
 public:
  TableCellEncoder(std::span<const Field> fields, SessionValuesPtr settings)
      : CellEncoder(fields, std::move(settings), "", std::string(1, '\0'), std::string(1, '\0')) {}

 private:
  void append_cell(size_t, const std::string* text, std::string& out) const override {
    if (text != nullptr) append_printable(*text, out);
  }
};

// Removes what precedes the first `end`, and that too.
std::string_view take_piece(std::string_view& text, char end) {
  const std::string_view piece = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), piece.size() + 1));
  return piece;
}

class TablePrinter final : public ResultPrinter {
 public:
  TablePrinter(std::span<const Field> fields, MemoryPool& memory)
      : fields_(fields.begin(), fields.end()), widths_(fields.size()), cells_(&memory) {
    for (const Field& field : fields) {
      append_printable(field.name, header_);
      header_ += '\0';
    }
    measure(header_);
  }

  std::shared_ptr<const RowEncoder> encoder(SessionValuesPtr settings) const override {
    return std::make_shared<TableCellEncoder>(fields_, std::move(settings));
  }

  void print(std::string_view rows) override {
    measure(rows);
    cells_.append(rows);
  }

  void finish() override {
    std::string_view rest(cells_.data(), cells_.size());
    size_t count = rest.size();
    if (fields_.empty()) {
      write_output("--\n");
    } else {
      std::string_view header = header_;
      print_row(header, true);
      print_rule();
      for (count = 0; !rest.empty(); ++count) print_row(rest, false);
    }
    write_output(fmt::format("({} row{})\n\n", count, count == 1 ? "" : "s"));
  }

 private:
  void measure(std::string_view rows) {
    while (!rows.empty() && !widths_.empty()) {
      for (size_t& width : widths_) {
        for (std::string_view cell = take_piece(rows, '\0'); !cell.empty();) {
          width = std::max(width, display_width(take_piece(cell, '\n')));
        }
      }
    }
  }

  void print_rule() const {
    std::string rule;
    for (const size_t width : widths_) rule.append(width + 2, '-') += '+';
    rule.back() = '\n';
    write_output(rule);
  }

  // Takes one row from the front of `rows`. A cell of several lines marks each break with a plus.
  void print_row(std::string_view& rows, bool is_header) const {
    std::vector<std::optional<std::string_view>> cells(widths_.size());
    for (auto& cell : cells) cell = take_piece(rows, '\0');
    const auto has_text = [](const auto& cell) { return cell.has_value(); };
    while (std::any_of(cells.begin(), cells.end(), has_text)) {
      std::string line;
      for (size_t i = 0; i < cells.size(); ++i) append_line_of(i, cells[i], is_header, line);
      write_output(line += '\n');
    }
  }

  void append_line_of(size_t column, std::optional<std::string_view>& cell, bool is_header,
                      std::string& line) const {
    const bool continues = cell && cell->find('\n') != std::string_view::npos;
    const std::string_view text = cell ? take_piece(*cell, '\n') : "";
    const size_t room = widths_[column] - display_width(text);
    const Type type = fields_[column].type;
    const bool is_right_aligned = cell && (type.is_number() || type.is(TypeId::ObjectId));
    const size_t before = is_header ? room / 2 : is_right_aligned ? room : 0;
    if (!continues) cell.reset();
    line.append(column == 0 ? " " : "| ").append(before, ' ').append(text);
    if (column + 1 < widths_.size() || continues || is_header) {
      line.append(room - before, ' ') += continues ? '+' : ' ';
    }
  }

  std::vector<Field> fields_;
  std::vector<size_t> widths_;
  std::string header_;
  PodArray<char> cells_;
};

}  // namespace

std::unique_ptr<ResultPrinter> make_table_printer(std::span<const Field> fields,
                                                  MemoryPool& memory) {
  return std::make_unique<TablePrinter>(fields, memory);
}

}  // namespace asofdb

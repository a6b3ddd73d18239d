#include "executor/formats/copy_options.h"

#include <algorithm>
#include <array>

#include "common/types/ascii.h"
#include "executor/formats/compression/codecs.h"
#include "executor/formats/option_values.h"

namespace asofdb {
namespace {

constexpr std::string_view copy_option_names[] = {
    "format",         "freeze",       "delimiter",     "null",
    "header",         "quote",        "escape",        "force_quote",
    "force_not_null", "force_null",   "encoding",      "compression",
    "nanoseconds",    "on_error",     "log_verbosity", "hive_partitioning",
    "filename",       "partition_by", "overwrite"};

SqlError invalid_option(std::string message) {
  return {SqlState::InvalidParameterValue, std::move(message)};
}

SqlError unavailable_option(std::string message) {
  return {SqlState::FeatureNotSupported, std::move(message)};
}

const std::string& text_of(const CopyOption& option) {
  if (option.value) return *option.value;
  throw SqlError(SqlState::SyntaxError, "{} requires a parameter", option.name);
}

class CopyOptionParser {
 public:
  CopyOptionParser(std::span<const CopyOption> given, CopyDirection direction,
                   std::span<const NamedType> columns)
      : given_(given), direction_(direction), columns_(columns) {}

  CopyOptions parse() {
    check_names();
    parse_format();
    parse_delimiter_and_null();
    parse_header();
    parse_quoting();
    options_.force_quote = column_flags("force_quote", "force quote", CopyDirection::To);
    options_.force_not_null = column_flags("force_not_null", "force not null", CopyDirection::From);
    options_.force_null = column_flags("force_null", "force null", CopyDirection::From);
    check_null_text();
    parse_encoding();
    parse_nanoseconds();
    parse_compression();
    parse_error_handling();
    parse_path_options();
    parse_partitioning();
    flag(find("freeze"));  // rows are always written as FREEZE would leave them
    return options_;
  }

 private:
  const CopyOption* find(std::string_view name) const {
    const auto found = std::ranges::find(given_, name, &CopyOption::name);
    return found == given_.end() ? nullptr : &*found;
  }

  static std::optional<bool> boolean_of(const CopyOption& option) {
    if (option.is_star || option.column_names) return std::nullopt;
    return option.value ? boolean_from_name(*option.value) : true;
  }

  static std::optional<bool> flag(const CopyOption* option) {
    if (!option) return std::nullopt;
    if (const std::optional<bool> value = boolean_of(*option)) return value;
    throw SqlError(SqlState::SyntaxError, "{} requires a Boolean value", option->name);
  }

  const CopyOption* find_for(CopyDirection direction, std::string_view name) const {
    const CopyOption* option = find(name);
    if (!option || direction == direction_) return option;
    throw invalid_option(fmt::format("COPY {} cannot be used with COPY {}", ascii::uppered(name),
                                     direction_ == CopyDirection::To ? "TO" : "FROM"))
        .at(option->offset);
  }

  // Whether the option is given and says `chosen`, rather than `usual`.
  static bool chooses(const CopyOption* option, std::string_view usual, std::string_view chosen) {
    const std::string word = option ? ascii::lowered(text_of(*option)) : std::string(usual);
    if (word == usual || word == chosen) return word == chosen;
    throw invalid_option(
        fmt::format("COPY {} \"{}\" not recognized", ascii::uppered(option->name), *option->value))
        .at(option->offset);
  }

  size_t position_of(const std::string& column) const {
    const auto found = std::ranges::find(columns_, column, &NamedType::name);
    if (found != columns_.end()) return found - columns_.begin();
    throw SqlError(SqlState::UndefinedColumn, "column \"{}\" is not among those copied", column);
  }

  std::vector<size_t> positions_of(std::span<const std::string> names) const {
    std::vector<size_t> positions;
    for (const std::string& name : names) {
      const size_t position = position_of(name);
      if (std::ranges::count(positions, position) > 0) {
        throw SqlError(SqlState::DuplicateColumn, "column \"{}\" specified more than once", name);
      }
      positions.push_back(position);
    }
    return positions;
  }

  bool is_csv() const { return options_.format == CopyFormat::Csv; }
  const char* mode_name() const {
    return options_.format == CopyFormat::Binary ? "BINARY" : "PARQUET";
  }

  void check_names() const {
    for (const CopyOption& option : given_) {
      if (std::ranges::find(copy_option_names, option.name) == std::end(copy_option_names)) {
        throw SqlError(SqlState::SyntaxError, "option \"{}\" not recognized", option.name)
            .at(option.offset);
      }
      if (find(option.name) != &option) {
        throw SqlError(SqlState::SyntaxError, "conflicting or redundant options").at(option.offset);
      }
    }
  }

  void parse_format() {
    const CopyOption* option = find("format");
    if (!option) return;
    constexpr std::array<std::string_view, 4> names = {"text", "csv", "binary", "parquet"};
    const auto found = std::ranges::find(names, text_of(*option));
    if (found == names.end()) {
      throw invalid_option(fmt::format("COPY format \"{}\" not recognized", *option->value))
          .at(option->offset);
    }
    options_.format = static_cast<CopyFormat>(found - names.begin());
  }

  char single_byte(std::string_view name, char fallback) const {
    const CopyOption* option = find(name);
    if (!option) return fallback;
    if (text_of(*option).size() == 1) return option->value->front();
    const SqlError error =
        unavailable_option(fmt::format("COPY {} must be a single one-byte character", name));
    throw *option->value == "\\t" ? error.with_hint("Write a tab as E'\\t'.") : SqlError(error);
  }

  void parse_delimiter_and_null() {
    for (const auto& [name, word] : {std::pair("delimiter", "DELIMITER"), {"null", "NULL"}}) {
      if (options_.is_binary() && find(name)) {
        throw SqlError(SqlState::SyntaxError, "cannot specify {} in {} mode", word, mode_name());
      }
    }
    const char delimiter = options_.delimiter = single_byte("delimiter", is_csv() ? ',' : '\t');
    if (is_csv()) options_.null_text.clear();
    if (const CopyOption* option = find("null")) options_.null_text = text_of(*option);
    if (delimiter == '\n' || delimiter == '\r') {
      throw invalid_option("COPY delimiter cannot be newline or carriage return");
    }
    if (options_.null_text.find_first_of("\r\n") != std::string::npos) {
      throw invalid_option("COPY null representation cannot use newline or carriage return");
    }
    const bool reads_as_escape = delimiter == '\\' || delimiter == '.' ||
                                 (delimiter >= 'a' && delimiter <= 'z') ||
                                 ascii::is_digit(delimiter);
    if (!is_csv() && reads_as_escape) {
      throw invalid_option(fmt::format("COPY delimiter cannot be \"{}\"", delimiter));
    }
  }

  void parse_header() {
    const CopyOption* option = find("header");
    if (!option) return;
    if (const std::optional<bool> present = boolean_of(*option)) {
      options_.header = *present ? CopyHeader::Present : CopyHeader::None;
    } else if (!option->value || ascii::lowered(*option->value) != "match") {
      throw SqlError(SqlState::SyntaxError, "header requires a Boolean value or \"match\"");
    } else if (direction_ == CopyDirection::To) {
      throw unavailable_option(
          fmt::format("cannot use \"{}\" with HEADER in COPY TO", *option->value));
    } else {
      options_.header = CopyHeader::Match;
    }
    if (options_.is_binary() && options_.header != CopyHeader::None) {
      throw unavailable_option(fmt::format("cannot specify HEADER in {} mode", mode_name()));
    }
  }

  void require_csv(std::string_view name, std::string_view words) const {
    if (find(name) && !is_csv()) {
      throw unavailable_option(fmt::format("COPY {} available only in CSV mode", words));
    }
  }

  void parse_quoting() {
    require_csv("quote", "quote");
    options_.quote = single_byte("quote", '"');
    if (is_csv() && options_.quote == options_.delimiter) {
      throw invalid_option("COPY delimiter and quote must be different");
    }
    require_csv("escape", "escape");
    options_.escape = single_byte("escape", options_.quote);
  }

  std::vector<bool> column_flags(std::string_view name, std::string_view words,
                                 CopyDirection direction) const {
    const CopyOption* option = find(name);
    std::vector<bool> flags(columns_.size(), option && option->is_star);
    if (!option) return flags;
    if (!option->column_names && !(option->is_star && direction == CopyDirection::To)) {
      throw SqlError(SqlState::InvalidParameterValue,
                     "argument to option \"{}\" must be a list of column names", name)
          .at(option->offset);
    }
    require_csv(name, words);
    if (direction != direction_) {
      throw unavailable_option(fmt::format("COPY {} only available using COPY {}", words,
                                           direction == CopyDirection::To ? "TO" : "FROM"));
    }
    if (option->is_star) return flags;
    for (const size_t position : positions_of(*option->column_names)) flags[position] = true;
    return flags;
  }

  void check_null_text() const {
    if (options_.null_text.find(options_.delimiter) != std::string::npos) {
      throw unavailable_option("COPY delimiter must not appear in the NULL specification");
    }
    if (is_csv() && options_.null_text.find(options_.quote) != std::string::npos) {
      throw unavailable_option("CSV quote character must not appear in the NULL specification");
    }
  }

  void parse_encoding() {
    const CopyOption* option = find("encoding");
    if (!option) return;
    const std::optional<Charset> encoding = Charset::named(text_of(*option));
    if (!encoding || encoding->is_wide()) {
      throw invalid_option("argument to option \"encoding\" must be a valid encoding name")
          .with_hint("COPY takes the names that iconv knows. Read UTF-16 with read_csv.")
          .at(option->offset);
    }
    options_.encoding = *encoding;
  }

  void parse_nanoseconds() {
    const CopyOption* option = find("nanoseconds");
    if (!option) return;
    if (direction_ != CopyDirection::From ||
        (!is_csv() && options_.format != CopyFormat::Parquet)) {
      throw unavailable_option("COPY nanoseconds available only for reading CSV or Parquet");
    }
    options_.nanoseconds = parse_nanoseconds_option(text_of(*option));
  }

  void parse_compression() {
    const CopyOption* option = find("compression");
    if (!option) return;
    if (direction_ != CopyDirection::To) {
      throw unavailable_option("COPY compression available only using COPY TO")
          .with_hint("COPY FROM recognizes a compressed file by its contents.");
    }
    const std::string name = ascii::lowered(text_of(*option));
    const auto unknown = [&](const char* hint) {
      return invalid_option(fmt::format("COPY compression \"{}\" not recognized", *option->value))
          .with_hint(hint)
          .at(option->offset);
    };
    if (options_.format != CopyFormat::Parquet) {
      options_.file_codec = codec_named(name);
      if (*options_.file_codec != nullptr || name == "none") return;
      throw unknown("Use none, gzip, zstd, bzip2, xz or zip.");
    }
    constexpr std::array<std::string_view, 4> names = {"none", "snappy", "gzip", "zstd"};
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw unknown("Use none, snappy, gzip or zstd.");
    options_.compression = static_cast<ParquetCompression>(found - names.begin());
  }

  void parse_error_handling() {
    options_.skips_bad_rows = chooses(find_for(CopyDirection::From, "on_error"), "stop", "ignore");
    options_.logs_skipped_rows = chooses(find("log_verbosity"), "default", "verbose");
    if (options_.skips_bad_rows && options_.is_binary()) {
      throw SqlError(SqlState::SyntaxError, "only ON_ERROR STOP is allowed in {} mode",
                     mode_name());
    }
  }

  void parse_path_options() {
    options_.paths.hive_partitioning = flag(find_for(CopyDirection::From, "hive_partitioning"));
    const CopyOption* option = find_for(CopyDirection::From, "filename");
    if (!option) return;
    options_.paths.filename_column = filename_column(option->value.value_or("true"));
    if (!options_.paths.filename_column.empty()) position_of(options_.paths.filename_column);
  }

  void parse_partitioning() {
    const std::optional<bool> overwrite = flag(find_for(CopyDirection::To, "overwrite"));
    const CopyOption* option = find_for(CopyDirection::To, "partition_by");
    if (overwrite && !option) {
      throw unavailable_option("COPY OVERWRITE available only with PARTITION_BY");
    }
    options_.overwrite = overwrite.value_or(false);
    if (!option) return;
    options_.partition_by =
        positions_of(option->column_names ? *option->column_names : std::vector{text_of(*option)});
    if (options_.partition_by.size() == columns_.size()) {
      throw invalid_option("COPY PARTITION_BY must leave a column for the files")
          .at(option->offset);
    }
  }

  std::span<const CopyOption> given_;
  CopyDirection direction_;
  std::span<const NamedType> columns_;
  CopyOptions options_;
};

}  // namespace

CopyOptions parse_copy_options(std::span<const CopyOption> options, CopyDirection direction,
                               std::span<const NamedType> columns) {
  return CopyOptionParser(options, direction, columns).parse();
}

}  // namespace asofdb

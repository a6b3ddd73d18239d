#include <algorithm>
#include <array>

#include "common/memory/heap.h"
#include "common/types/ascii.h"
#include "common/types/binary_form.h"
#include "common/types/text_form.h"
#include "executor/formats/copy/binary_rows.h"
#include "executor/formats/copy_to.h"
#include "executor/formats/parquet/copy_parquet.h"
#include "executor/formats/records/transcoder.h"

namespace asofdb {
namespace {

class TextCopyEncoder final : public CopyEncoder {
 public:
  TextCopyEncoder(std::vector<NamedType> columns, CopyOptions options, Settings settings)
      : names_(std::move(columns)), options_(std::move(options)), settings_(std::move(settings)) {
    const std::string specials =
        is_csv() ? std::string{'\n', '\r', options_.quote} : std::string("\b\f\n\r\t\v\\");
    for (const char c : specials + options_.delimiter) is_special_[static_cast<uint8_t>(c)] = true;
    for (size_t i = 0; i < names_.size(); ++i) {
      const Type type = names_[i].type;
      const bool force_quote = options_.force_quote[i];
      columns_.push_back({text_printer(type), force_quote, force_quote || may_need_escapes(type)});
    }
    if (options_.header == CopyHeader::None) return;
    for (const NamedType& column : names_) {
      if (&column != names_.data()) header_ += options_.delimiter;
      const size_t start = header_.size();
      header_ += column.name;
      escape_from(start, false, header_);
    }
    header_ += '\n';
  }

  std::string header() const override {
    if (options_.encoding.is_utf8() || header_.empty()) return header_;
    return std::string(Transcoder(Charset(), options_.encoding).convert(header_));
  }

  std::string trailer() const override { return {}; }

  void encode(const Batch& batch, size_t gap, std::string& out,
              std::vector<size_t>& row_ends) const override {
    std::optional<Transcoder> transcoder;
    if (!options_.encoding.is_utf8()) {
      transcoder.emplace(Charset(), options_.encoding);
    }
    for (uint32_t row = 0; row < batch.size; ++row) {
      out.append(gap, '\0');
      const size_t start = out.size();
      append_row(batch, row, false, out);
      if (options_.quotes_header_rows && std::string_view(out).substr(start) == header_) {
        out.resize(start);
        append_row(batch, row, true, out);
      }
      if (transcoder) {
        out.replace(start, std::string::npos,
                    transcoder->convert(std::string_view(out).substr(start)));
      }
      row_ends.push_back(out.size());
    }
  }

 private:
  struct Column {
    TextPrinter print;
    bool force_quote;
    bool may_need_escapes;
  };

  bool is_csv() const { return options_.format == CopyFormat::Csv; }

  // With the usual options, numbers and times need not be looked at.
  bool may_need_escapes(Type type) const {
    const auto is_in_numbers = [](char c) {
      return ascii::is_alphanumeric(c) ||
             std::string_view(" +-.:").find(c) != std::string_view::npos;
    };
    const bool is_plain =
        type.is_number() || type.is(TypeId::Bool) || type.is(TypeId::Date) || type.is_timestamp();
    return !is_plain || is_in_numbers(options_.delimiter) ||
           (is_csv() && (is_in_numbers(options_.quote) || !options_.null_text.empty()));
  }

  void append_row(const Batch& batch, uint32_t row, bool quotes_text, std::string& out) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (i > 0) out += options_.delimiter;
      const Vector& values = batch.columns[i];
      if (values.is_null(row)) {
        out += options_.null_text;
        continue;
      }
      const size_t start = out.size();
      columns_[i].print(values, row, settings_, out);
      if (columns_[i].may_need_escapes)
        escape_from(start, columns_[i].force_quote || quotes_text, out);
    }
    out += '\n';
  }

  // Rewrites the value at the end of `out` if it would not read back as it stands.
  void escape_from(size_t start, bool force_quote, std::string& out) const {
    const std::string_view value = std::string_view(out).substr(start);
    bool is_unsafe = force_quote;
    for (const char c : value) is_unsafe |= is_special_[static_cast<uint8_t>(c)];
    if (is_csv())
      is_unsafe |= value == options_.null_text || (names_.size() == 1 && value == "\\.");
    if (!is_unsafe) return;
    const size_t size = value.size();
    out.reserve(out.size() + 2 * size + 2);
    const std::string_view original = std::string_view(out).substr(start);
    if (is_csv()) {
      append_quoted(original, out);
    } else {
      append_escaped(original, out);
    }
    out.erase(start, size);
  }

  void append_quoted(std::string_view value, std::string& out) const {
    out += options_.quote;
    for (const char c : value) {
      if (c == options_.quote || c == options_.escape) out += options_.escape;
      out += c;
    }
    out += options_.quote;
  }

  void append_escaped(std::string_view value, std::string& out) const {
    for (const char c : value) {
      if (!is_special_[static_cast<uint8_t>(c)]) {
        out += c;
        continue;
      }
      out += '\\';
      out += c >= '\b' && c <= '\r' ? "btnvfr"[c - '\b'] : c;
    }
  }

  std::vector<NamedType> names_;
  CopyOptions options_;
  Settings settings_;
  std::vector<Column> columns_;
  std::array<bool, 256> is_special_{};
  // In UTF-8.
  std::string header_;
};

class BinaryCopyEncoder final : public CopyEncoder {
 public:
  BinaryCopyEncoder(std::span<const NamedType> columns, const Settings& settings)
      : settings_(settings) {
    for (const NamedType& column : columns) printers_.push_back(binary_printer(column.type));
  }

  // No flags, and no extension.
  std::string header() const override {
    return std::string(binary_copy_signature) + std::string(8, '\0');
  }
  std::string trailer() const override { return "\xff\xff"; }

  void encode(const Batch& batch, size_t gap, std::string& out,
              std::vector<size_t>& row_ends) const override {
    for (uint32_t row = 0; row < batch.size; ++row) {
      out.append(gap, '\0');
      out += static_cast<char>(printers_.size() >> 8);
      out += static_cast<char>(printers_.size());
      for (size_t i = 0; i < printers_.size(); ++i) {
        out.append("\xff\xff\xff\xff");  // the length of a NULL
        if (batch.columns[i].is_null(row)) continue;
        const size_t start = out.size();
        printers_[i](batch.columns[i], row, settings_, out);
        const uint32_t length = __builtin_bswap32(out.size() - start);
        std::memcpy(out.data() + start - sizeof(length), &length, sizeof(length));
      }
      row_ends.push_back(out.size());
    }
  }

 private:
  const Settings& settings_;
  std::vector<BinaryPrinter> printers_;
};

class EncodedRowWriter final : public BatchWriter {
 public:
  EncodedRowWriter(std::unique_ptr<CopyEncoder> encoder, ByteOutput& output, MemoryPool& memory)
      : encoder_(std::move(encoder)),
        output_(output),
        pending_(encoder_->header()),
        charge_(memory) {}

  Task<void> write(Batch batch) override {
    constexpr size_t write_bytes = size_t{1} << 20;
    encode(batch);
    if (pending_.size() < write_bytes) co_return;
    co_await output_.write(pending_);
    pending_.clear();
  }

  Task<void> finish() override {
    pending_ += encoder_->trailer();
    if (!pending_.empty()) co_await output_.write(pending_);
    co_await output_.close();
  }

 private:
  void encode(const Batch& batch) {
    row_ends_.clear();
    {
      const HeapWatch watch;
      encoder_->encode(batch, 0, pending_, row_ends_);
    }
    charge_.resize(pending_.capacity());
  }

  std::unique_ptr<CopyEncoder> encoder_;
  ByteOutput& output_;
  std::string pending_;
  std::vector<size_t> row_ends_;
  MemoryCharge charge_;
};

}  // namespace

std::unique_ptr<CopyEncoder> make_copy_encoder(std::vector<NamedType> columns, CopyOptions options,
                                               Settings settings) {
  ASOFDB_CHECK(options.format != CopyFormat::Parquet);
  if (options.is_binary()) return std::make_unique<BinaryCopyEncoder>(columns, settings);
  return std::make_unique<TextCopyEncoder>(std::move(columns), std::move(options),
                                           std::move(settings));
}

std::unique_ptr<BatchWriter> make_batch_writer(std::vector<NamedType> columns, CopyOptions options,
                                               Settings settings, ByteOutput& output,
                                               Scheduler& scheduler, MemoryPool& memory,
                                               SpillSpace& spill_space) {
  if (options.format == CopyFormat::Parquet) {
    return parquet::make_writer(std::move(columns), options.compression, std::move(settings),
                                output, scheduler, memory, spill_space);
  }
  return std::make_unique<EncodedRowWriter>(
      make_copy_encoder(std::move(columns), std::move(options), std::move(settings)), output,
      memory);
}

}  // namespace asofdb

#include "functions/expr/dictionary_cache.h"

#include <span>

#include "common/settings.h"

namespace asofdb {
namespace {

// A small dictionary costs no more than a batch to compute or to copy as a whole.
constexpr uint32_t max_small_entries = max_batch_rows;
constexpr uint32_t max_cached_entries = 65'536;

}  // namespace

bool DictionaryCache::suits(const Vector& column) {
  if (!column.is_dictionary()) return false;
  const bool is_costly = column.layout() == Layout::String;
  return column.entries()->size() <= (is_costly ? max_cached_entries : max_small_entries);
}

Vector DictionaryCache::apply(const Vector& column, const Compute& compute) {
  const uint32_t entry_count = column.entries()->size();
  const bool is_small = entry_count <= max_small_entries;
  if (column.entries() != entries_) reset(column);
  if (computed_count_ == 0 && is_small && !can_fail_) {
    published_ = std::make_shared<const Vector>(compute(*entries_).flattened());
    computed_count_ = entry_count;
  }
  if (computed_count_ < entry_count) {
    if (const std::vector<uint32_t> codes = missing_codes(column); !codes.empty()) {
      partial_->scatter(compute(entries_->take(codes)), codes);
      for (const uint32_t code : codes) is_computed_[code] = 1;
      computed_count_ += codes.size();
      published_ = nullptr;
    }
  }
  if (!published_) {
    if (!is_small) return results_for({column.codes(), column.size()});
    published_ = std::make_shared<const Vector>(padded_results(column.codes()[0]));
  }
  return column.with_entries(published_);
}

void DictionaryCache::reset(const Vector& column) {
  entries_ = column.entries();
  partial_ = nullptr;
  computed_count_ = 0;
  published_ = nullptr;
}

std::vector<uint32_t> DictionaryCache::missing_codes(const Vector& column) {
  if (!partial_) {
    partial_ = std::make_shared<VectorBuilder>(type_, entries_->size());
    partial_->zero_slots();
    is_computed_.assign(entries_->size(), 0);
  }
  // Marks are only borrowed to skip repeats, so that a failure leaves the cache as it was.
  std::vector<uint32_t> codes;
  for (const uint32_t code : std::span(column.codes(), column.size())) {
    if (is_computed_[code] != 0) continue;
    is_computed_[code] = 1;
    codes.push_back(code);
  }
  for (const uint32_t code : codes) is_computed_[code] = 0;
  return codes;
}

// A copy of the results for `codes`, which have all been computed.
Vector DictionaryCache::results_for(Rows codes) const {
  return Vector::flat(type_, entries_->size(), partial_->values<void>(), partial_->validity(),
                      partial_)
      .take(codes);
}

// A result for every entry. Those not yet computed repeat that of `computed_code`: unlike a NULL,
// this keeps later operators on their loops for vectors without NULLs.
Vector DictionaryCache::padded_results(uint32_t computed_code) const {
  std::vector<uint32_t> codes(entries_->size());
  for (uint32_t code = 0; code < codes.size(); ++code) {
    codes[code] = is_computed_[code] != 0 ? code : computed_code;
  }
  return results_for(codes);
}

}  // namespace asofdb

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/vector/vector_builder.h"

namespace asofdb {

// One expression's results for the entries of the dictionary that it saw last.
class DictionaryCache {
 public:
  // Maps a flat vector of entries to the results for them.
  using Compute = std::function<Vector(const Vector& entries)>;

  DictionaryCache(Type result, bool can_fail) : type_(result), can_fail_(can_fail) {}

  // Whether remembering results costs less than working row by row.
  static bool suits(const Vector& column);

  // The results for the rows of `column`, which has some. If the expression can fail, `compute`
  // sees only entries that these rows use.
  Vector apply(const Vector& column, const Compute& compute);

 private:
  void reset(const Vector& column);
  std::vector<uint32_t> missing_codes(const Vector& column);
  Vector results_for(Rows codes) const;
  Vector padded_results(uint32_t computed_code) const;

  Type type_;
  bool can_fail_;
  std::shared_ptr<const Vector> entries_;
  // Holds no value where `is_computed_` is 0. It changes, so only copies leave this class.
  std::shared_ptr<VectorBuilder> partial_;
  std::vector<uint8_t> is_computed_;
  uint32_t computed_count_ = 0;
  // The entries of the dictionary vectors handed out. Null while it is out of date.
  std::shared_ptr<const Vector> published_;
};

}  // namespace asofdb

#include "executor/temporal/encoded_rows.h"

#include "common/vector/vector_builder.h"
#include "executor/pipeline/transform.h"

namespace asofdb {
namespace {

struct EncodingSpec {
  std::shared_ptr<const RangeSetup> setup;
  const SideColumns& columns;
  bool keeps_unmatched;
};

class EncodingState final : public TransformState {
 public:
  explicit EncodingState(const EncodingSpec& spec)
      : spec_(spec), encoder_(spec.columns, spec.setup->context.keys) {}

 private:
  Batch transform(Batch batch) override {
    const size_t match_count = batch.columns.size() - spec_.columns.payload.size();
    VectorBuilder times(TypeId::Int8, batch.size);
    VectorBuilder keys(TypeId::Int4, batch.size);
    encoder_.encode({batch.columns.data(), match_count}, 0, times.values<Ordinal>(),
                    keys.values<KeyId>());
    batch.columns.erase(batch.columns.begin(), batch.columns.begin() + match_count);
    batch.columns.insert(batch.columns.begin(), {times.finish(), keys.finish()});
    const RangeShape& shape = spec_.setup->shape;
    if (!spec_.columns.is_left && shape.has_ends()) {
      batch.columns.back() = shape.end_ordinals(batch.columns.back());
    }
    if (!spec_.keeps_unmatched) drop_rows_without_match(batch, matchable_);
    return batch;
  }

  const EncodingSpec& spec_;
  MatchEncoder encoder_;
  std::vector<uint32_t> matchable_;
};

}  // namespace

void append_encoding(Stream& stream, std::shared_ptr<const RangeSetup> setup,
                     const SideColumns& columns, bool keeps_unmatched) {
  OperatorStats* stats = &setup->context.stats;
  stream.append(
      make_operator<EncodingState>(EncodingSpec{std::move(setup), columns, keeps_unmatched}), {},
      stats, false);
}

}  // namespace asofdb

#include "common/vector/indexed_loop.h"
#include "executor/operators/window_join/piece_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/operators/window_join/piece_kernels_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A plain merge of rows and changes would mispredict a branch for each change. So four vectors of
// rows look up their pieces together, and each change among them corrects the rows after it.
void assign_row_pieces(std::span<const KeyId> keys, PieceChanges changes,
                       uint32_t* HWY_RESTRICT current, uint32_t* HWY_RESTRICT pieces) {
  const hn::CappedTag<int32_t, piece_overrun / 4> tag;
  const auto lanes = static_cast<int32_t>(hn::Lanes(tag));
  const auto* row_keys = reinterpret_cast<const int32_t*>(keys.data());
  const auto* table = reinterpret_cast<const int32_t*>(current);
  auto* out = reinterpret_cast<int32_t*>(pieces);
  size_t change = 0;
  for (int32_t first = 0; first < static_cast<int32_t>(keys.size()); first += 4 * lanes) {
    const auto keys_of = [&](int part)
                             HWY_ATTR { return hn::LoadU(tag, row_keys + first + part * lanes); };
    auto found0 = hn::GatherIndex(tag, table, keys_of(0));
    auto found1 = hn::GatherIndex(tag, table, keys_of(1));
    auto found2 = hn::GatherIndex(tag, table, keys_of(2));
    auto found3 = hn::GatherIndex(tag, table, keys_of(3));
    const size_t first_change = change;
    const auto end = static_cast<uint32_t>(first + 4 * lanes);
    for (; change < changes.rows.size() && changes.rows[change] < end; ++change) {
      const auto key = hn::Set(tag, static_cast<int32_t>(changes.keys[change]));
      const auto piece = hn::Set(tag, static_cast<int32_t>(changes.pieces[change]));
      const auto row = hn::Set(tag, static_cast<int32_t>(changes.rows[change]) - first);
      const auto applies = [&](int part) HWY_ATTR {
        return hn::And(hn::Eq(keys_of(part), key), hn::Gt(hn::Iota(tag, part * lanes + 1), row));
      };
      found0 = hn::IfThenElse(applies(0), piece, found0);
      found1 = hn::IfThenElse(applies(1), piece, found1);
      found2 = hn::IfThenElse(applies(2), piece, found2);
      found3 = hn::IfThenElse(applies(3), piece, found3);
    }
    for_each_index({changes.keys + first_change, change - first_change},
                   [=](size_t i, KeyId key) { current[key] = changes.pieces[first_change + i]; });
    hn::StoreU(found0, tag, out + first);
    hn::StoreU(found1, tag, out + first + lanes);
    hn::StoreU(found2, tag, out + first + 2 * lanes);
    hn::StoreU(found3, tag, out + first + 3 * lanes);
  }
  for (; change < changes.rows.size(); ++change) {
    current[changes.keys[change]] = changes.pieces[change];
  }
}

uint32_t compact_pieces(std::span<uint32_t> pieces, uint32_t* HWY_RESTRICT rows) {
  const hn::ScalableTag<uint32_t> tag;
  const auto lanes = static_cast<uint32_t>(hn::Lanes(tag));
  uint32_t kept = 0;
  uint32_t row = 0;
  for (; row + lanes <= pieces.size(); row += lanes) {
    const auto part = hn::LoadU(tag, pieces.data() + row);
    const auto has_piece = hn::Ne(part, hn::Zero(tag));
    hn::StoreU(hn::Compress(part, has_piece), tag, pieces.data() + kept);
    hn::StoreU(hn::Compress(hn::Add(hn::Iota(tag, 0), hn::Set(tag, row)), has_piece), tag,
               rows + kept);
    kept += hn::CountTrue(tag, has_piece);
  }
  for (; row < pieces.size(); ++row) {
    rows[kept] = row;
    pieces[kept] = pieces[row];
    kept += pieces[row] != 0 ? 1 : 0;
  }
  return kept;
}

}  // namespace asofdb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb {

HWY_EXPORT(assign_row_pieces);
HWY_EXPORT(compact_pieces);

void assign_pieces(std::span<const KeyId> keys, PieceChanges changes, uint32_t* current,
                   uint32_t* pieces) {
  HWY_DYNAMIC_DISPATCH(assign_row_pieces)(keys, changes, current, pieces);
}

uint32_t keep_rows_with_pieces(std::span<uint32_t> pieces, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(compact_pieces)(pieces, rows);
}

}  // namespace asofdb
#endif

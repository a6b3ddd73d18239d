#include "executor/operators/window/frame_groups.h"

#include <algorithm>

namespace asofdb {

std::vector<FrameGroup> small_groups_of(const std::vector<PlaceRanges>& parts,
                                        const PlaceContext& places) {
  constexpr uint32_t group_rows = 64;
  std::vector<FrameGroup> groups;
  for (uint32_t done = 0; done < places.count; done += group_rows) {
    const uint32_t count = std::min(group_rows, places.count - done);
    const auto copy = [&](const PodArray<uint32_t>& all, PodArray<uint32_t>& some) {
      some.resize(count);
      std::copy_n(all.begin() + done, count, some.begin());
    };
    FrameGroup& group = groups.emplace_back();
    group.places.first = places.first + done;
    group.places.count = count;
    copy(places.partition_begin, group.places.partition_begin);
    copy(places.partition_end, group.places.partition_end);
    for (const PlaceRanges& part : parts) {
      PlaceRanges& some = group.parts.emplace_back(count);
      copy(part.begin, some.begin);
      copy(part.end, some.end);
    }
  }
  return groups;
}

}  // namespace asofdb

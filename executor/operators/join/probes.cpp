#include "executor/operators/join/probes.h"

namespace asofdb {

Stream probe_table(Stream stream, const std::shared_ptr<const JoinTable>& table,
                   bool yields_result) {
  const JoinLayout& layout = *table->layout;
  OperatorStats* stats = &table->context.stats;
  stream.append(layout.yields_only_probe_rows() ? make_exists_probe(table) : make_pair_probe(table),
                layout.output, stats, yields_result);
  if (layout.tracks_build_rows()) {
    stream.pipelines.push_back({{make_build_rows_source(table), stats, yields_result}, {}});
  }
  return stream;
}

SqlError second_match_error() {
  return {SqlState::CardinalityViolation,
          "more than one row returned by a subquery used as an expression"};
}

}  // namespace asofdb

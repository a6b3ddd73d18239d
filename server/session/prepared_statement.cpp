#include "server/session/prepared_statement.h"

#include <algorithm>

namespace asofdb {

void PreparedStatement::check_result(const std::vector<Field>& fields) const {
  const auto looks_the_same = [](const Field& a, const Field& b) {
    return a.name == b.name && a.type.id == b.type.id && a.type.is_array == b.type.is_array &&
           a.type.typmod == b.type.typmod;
  };
  if (description.fields && std::ranges::equal(fields, *description.fields, looks_the_same)) return;
  throw SqlError(SqlState::FeatureNotSupported, "cached plan must not change result type")
      .with_routine("RevalidateCachedQuery");
}

}  // namespace asofdb

#include "executor/formats/parquet/file_column.h"

#include <utility>

namespace asofdb::parquet {
namespace {

Type sql_type_of(const Field& root, const std::vector<Leaf>& leaves) {
  if (root.kind == Field::Kind::Leaf) return leaves[0].type.type();
  const bool is_array = root.kind == Field::Kind::List &&
                        root.children[0].kind == Field::Kind::Leaf &&
                        !leaves[0].type.type().is_array;
  return is_array ? leaves[0].type.type().array_of() : TypeId::Jsonb;
}

}  // namespace

FileColumn::FileColumn(Field root, std::vector<Leaf> leaves, const char* unsupported_kind)
    : root_(std::move(root)),
      leaves_(std::move(leaves)),
      unsupported_kind_(unsupported_kind),
      type_(sql_type_of(root_, leaves_)) {}

void FileColumn::check_supported() const {
  if (!unsupported_kind_) return;
  throw SqlError(SqlState::FeatureNotSupported,
                 "Parquet column \"{}\" holds {}, which is not supported", name(),
                 unsupported_kind_)
      .with_hint("Select only the other columns.");
}

FileColumn FileColumn::read_into(Type target) const {
  FileColumn column = *this;
  if (is_nested() && (target.is(TypeId::Jsonb) || target.is(TypeId::Json))) {
    column.type_ = TypeId::Jsonb;
  } else if (!is_nested() || type_.is_array) {
    column.leaves_[0].type.read_into(is_nested() ? Type(target.id, target.typmod) : target);
    column.type_ = sql_type_of(root_, column.leaves_);
  }
  return column;
}

}  // namespace asofdb::parquet

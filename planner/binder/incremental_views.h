#pragma once

#include <memory>
#include <vector>

#include "planner/binder/binder.h"
#include "planner/plan/incremental_view.h"

namespace asofdb {

class Binding;
struct FromItem;

struct BoundView {
  std::shared_ptr<const IncrementalView> view;
  std::vector<RelationUse> uses;  // its owner's, and those of the views that it reads
};

// Binds the view's query as its owner, and recognizes its shape. Throws 0A000,
// with the reason, if it cannot be kept incrementally.
BoundView bind_incremental_view(const TablePtr& table, const BindContext& context);
// The same for a statement that reads the view, which takes on the uses.
std::shared_ptr<const IncrementalView> bind_incremental_view(const TablePtr& table,
                                                             Binding& reader);

// Makes a freshly scanned history table show its view's history too. Any other item stays as it is.
void show_view_history(Binding& binding, FromItem& item);

}  // namespace asofdb

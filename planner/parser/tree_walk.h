#pragma once

#include <functional>
#include <utility>

#include "common/error.h"

namespace google::protobuf {
class Message;
}

// Whole-tree operations. They go through Protobuf's reflection, so they are not for hot paths.
namespace asofdb {

using TreeNode = google::protobuf::Message;

// Parents before their children, so `visit` may change what is visited next.
void visit_tree(TreeNode& root, const std::function<void(TreeNode&)>& visit);
// Changes the node's own `location`, if it has one.
void map_location(TreeNode& node, const std::function<SourceOffset(SourceOffset)>& map);

// Whether two trees differ in nothing but their locations.
bool same_tree(const TreeNode& a, const TreeNode& b);
// The least and the greatest location in the tree, or no_offset twice.
std::pair<SourceOffset, SourceOffset> location_bounds(const TreeNode& root);

}  // namespace asofdb

#include "planner/parser/tree_walk.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace asofdb {
namespace {

using google::protobuf::FieldDescriptor;

std::unique_ptr<TreeNode> copy_mapping_locations(
    const TreeNode& root, const std::function<SourceOffset(SourceOffset)>& map) {
  std::unique_ptr<TreeNode> copy(root.New());
  copy->CopyFrom(root);
  visit_tree(*copy, [&](TreeNode& node) { map_location(node, map); });
  return copy;
}

}  // namespace

void visit_tree(TreeNode& root, const std::function<void(TreeNode&)>& visit) {
  visit(root);
  const auto* reflection = root.GetReflection();
  const auto* descriptor = root.GetDescriptor();
  std::vector<const FieldDescriptor*> fields;
  if (descriptor->oneof_decl_count() == 1) {
    // Only Node and A_Const have one, and listing Node's 240 alternatives would be slow.
    const auto* chosen = reflection->GetOneofFieldDescriptor(root, descriptor->oneof_decl(0));
    if (chosen) fields.push_back(chosen);
  } else {
    reflection->ListFields(root, &fields);
  }
  for (const FieldDescriptor* field : fields) {
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
    if (!field->is_repeated()) {
      visit_tree(*reflection->MutableMessage(&root, field), visit);
      continue;
    }
    for (int i = 0; i < reflection->FieldSize(root, field); ++i) {
      visit_tree(*reflection->MutableRepeatedMessage(&root, field, i), visit);
    }
  }
}

void map_location(TreeNode& node, const std::function<SourceOffset(SourceOffset)>& map) {
  const FieldDescriptor* field = node.GetDescriptor()->FindFieldByName("location");
  if (!field || field->cpp_type() != FieldDescriptor::CPPTYPE_INT32) return;
  const auto* reflection = node.GetReflection();
  reflection->SetInt32(&node, field, map(reflection->GetInt32(node, field)));
}

bool same_tree(const TreeNode& a, const TreeNode& b) {
  const auto erase = [](SourceOffset) { return 0; };
  return copy_mapping_locations(a, erase)->SerializeAsString() ==
         copy_mapping_locations(b, erase)->SerializeAsString();
}

std::pair<SourceOffset, SourceOffset> location_bounds(const TreeNode& root) {
  SourceOffset least = no_offset;
  SourceOffset greatest = no_offset;
  copy_mapping_locations(root, [&](SourceOffset location) {
    // The grammar leaves some locations zero, where nothing within a statement can start.
    if (location > 0) {
      least = least == no_offset ? location : std::min(least, location);
      greatest = std::max(greatest, location);
    }
    return location;
  });
  return {least, greatest};
}

}  // namespace asofdb

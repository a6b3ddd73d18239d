#pragma once

#include "planner/plan/join_graph_node.h"

namespace asofdb {

inline void add_relation(JoinGraph& graph, PlanPtr input, GraphRelation relation) {
  graph.inputs.push_back(std::move(input));
  graph.relations.push_back(std::move(relation));
}

// Makes the node a graph of one relation, unless it is a graph.
inline JoinGraph& as_join_graph(PlanPtr& node) {
  if (node->kind != PlanKind::JoinGraph) {
    auto graph = make_node<JoinGraph>();
    add_relation(*graph, std::move(node), {});
    node = std::move(graph);
  }
  return *node->as<JoinGraph>();
}

}  // namespace asofdb

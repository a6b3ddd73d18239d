#pragma once

#include <algorithm>
#include <new>
#include <span>
#include <vector>

#include "common/hash.h"
#include "common/memory/arena.h"

namespace asofdb {

// The summary of a series whose samples come in any order of time. It is a treap with a node for
// each instant, whose priority is a hash of the time. Nodes never change, so trees share them, and
// uniting two that overlap in few instants takes logarithmic time. The empty tree is null.
template <typename Summary>
class SeriesTree {
 public:
  struct Node {
    const Node* earlier;
    const Node* later;
    Summary instant;
    Summary whole;

    int64_t time() const { return instant.span.first; }
  };

  explicit SeriesTree(Arena& arena) : arena_(arena) {}

  // Each summary is of one sample, and those that tie stay in order. Overwrites them.
  const Node* make(std::vector<Summary>& samples) {
    std::ranges::stable_sort(samples, {}, [](const Summary& each) { return each.span.first; });
    size_t count = 0;
    for (const Summary& sample : samples) {
      if (count > 0 && samples[count - 1].span.first == sample.span.first) {
        samples[count - 1].append(sample);
      } else {
        samples[count++] = sample;
      }
    }
    return of_instants({samples.data(), count});
  }

  // Where times tie, the samples of `second` follow those of `first`.
  const Node* unite(const Node* first, const Node* second) {
    if (first == nullptr || second == nullptr) return first != nullptr ? first : second;
    if (priority(first->instant) >= priority(second->instant)) {
      const auto [earlier, tied, later] = split(second, first->time());
      Summary instant = first->instant;
      if (tied != nullptr) instant.append(tied->instant);
      return node(unite(first->earlier, earlier), instant, unite(first->later, later));
    }
    // Every priority in `first` is less, so it lacks this instant.
    const Pieces pieces = split(first, second->time());
    return node(unite(pieces.earlier, second->earlier), second->instant,
                unite(pieces.later, second->later));
  }

 private:
  struct Pieces {
    const Node* earlier = nullptr;
    const Node* tied = nullptr;
    const Node* later = nullptr;
  };

  static uint64_t priority(const Summary& instant) {
    return hash_integer(hash_integer(static_cast<uint64_t>(instant.span.first)));
  }

  const Node* of_instants(std::span<const Summary> instants) {
    if (instants.empty()) return nullptr;
    const auto root = std::ranges::max_element(instants, {}, priority);
    return node(of_instants({instants.begin(), root}), *root,
                of_instants({root + 1, instants.end()}));
  }

  Pieces split(const Node* tree, int64_t time) {
    if (tree == nullptr) return {};
    if (tree->whole.span.last < time) return {.earlier = tree};
    if (tree->whole.span.first > time) return {.later = tree};
    if (tree->time() == time) return {tree->earlier, tree, tree->later};
    Pieces pieces = split(tree->time() < time ? tree->later : tree->earlier, time);
    if (tree->time() < time) {
      pieces.earlier = node(tree->earlier, tree->instant, pieces.earlier);
    } else {
      pieces.later = node(pieces.later, tree->instant, tree->later);
    }
    return pieces;
  }

  const Node* node(const Node* earlier, const Summary& instant, const Node* later) {
    Summary whole = earlier != nullptr ? earlier->whole : instant;
    if (earlier != nullptr) whole.append(instant);
    if (later != nullptr) whole.append(later->whole);
    return new (arena_.allocate(sizeof(Node), alignof(Node))) Node{earlier, later, instant, whole};
  }

  Arena& arena_;
};

}  // namespace asofdb

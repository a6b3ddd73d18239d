#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

namespace asofdb {

// An ordered map whose copies share structure: copying takes constant time, and a change copies one
// path of a B+tree. So each version of a table or catalog costs only what changed. A map that
// nobody changes may be read by any number of threads. A change ends its iterators and pointers.
//
// Each node has a `Note`, made by its default constructor, in which a user of `root` may cache what
// it has worked out about the node's entries.
template <typename Key, typename Mapped, typename Note = std::monostate>
class PersistentMap {
 public:
  using Entry = std::pair<Key, Mapped>;

  struct Node;
  using NodePtr = std::shared_ptr<const Node>;
  // Never empty. A leaf has entries, and any other node has children, each with its least key.
  struct Node {
    std::vector<Entry> entries;
    std::vector<std::pair<Key, NodePtr>> children;
    Note note{};

    bool is_leaf() const { return children.empty(); }
    const Key& least_key() const { return is_leaf() ? entries[0].first : children[0].first; }
  };

  class Iterator {
   public:
    using difference_type = std::ptrdiff_t;
    using value_type = Entry;

    const Entry& operator*() const { return *entry_; }
    const Entry* operator->() const { return entry_; }
    Iterator& operator++() {
      if (++entry_ == leaf_end_) *this = first_after(root_, std::prev(entry_)->first, false);
      return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
    friend bool operator==(const Iterator& a, const Iterator& b) { return a.entry_ == b.entry_; }

   private:
    friend PersistentMap;

    const Node* root_ = nullptr;
    const Entry* entry_ = nullptr;
    const Entry* leaf_end_ = nullptr;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Null if the map is empty.
  const NodePtr& root() const { return root_; }

  Iterator begin() const { return root_ ? lower_bound(root_->least_key()) : end(); }
  Iterator end() const { return {}; }
  Iterator lower_bound(const Key& key) const { return first_after(root_.get(), key, true); }

  // The last entry whose key is at most `key`, or null.
  const Entry* floor(const Key& key) const {
    const Node* node = root_.get();
    if (node == nullptr || key < node->least_key()) return nullptr;
    while (!node->is_leaf()) node = node->children[child_for(*node, key)].second.get();
    return &node->entries[count_up_to(node->entries, key) - 1];
  }
  // Null if there is none.
  const Mapped* find(const Key& key) const {
    const Entry* entry = floor(key);
    return entry != nullptr && !(entry->first < key) ? &entry->second : nullptr;
  }
  bool contains(const Key& key) const { return find(key) != nullptr; }

  // Adds the entry, or replaces the one with its key.
  void put(Key key, Mapped mapped) {
    const bool is_new = !contains(key);
    Entry entry(std::move(key), std::move(mapped));
    const Node empty_leaf;
    std::shared_ptr<Node> top = with_entry(root_ ? *root_ : empty_leaf, std::move(entry));
    if (const NodePtr upper = split_if_full(*top)) {
      const NodePtr lower = std::exchange(top, std::make_shared<Node>());
      top->children = {{lower->least_key(), lower}, {upper->least_key(), upper}};
    }
    root_ = std::move(top);
    size_ += is_new ? 1 : 0;
  }

  // Nodes that shrink are not merged. The tree is never higher than it was at its largest.
  void erase(const Key& key) {
    if (!contains(key)) return;
    NodePtr top = without_key(*root_, key);
    while (top && top->children.size() == 1) top = NodePtr(top->children[0].second);
    root_ = std::move(top);
    --size_;
  }

 private:
  static constexpr size_t max_node_size = 16;

  template <typename Items>
  static size_t count_up_to(const Items& items, const Key& key) {
    const auto is_at_most = [&](const auto& item) { return !(key < item.first); };
    return std::partition_point(items.begin(), items.end(), is_at_most) - items.begin();
  }

  static size_t child_for(const Node& node, const Key& key) {
    return std::max<size_t>(count_up_to(node.children, key), 1) - 1;
  }

  static Iterator first_after(const Node* root, const Key& key, bool or_equal) {
    if (root == nullptr) return {};
    const Node* node = root;
    const Node* next = nullptr;  // the subtree that follows `node`
    while (!node->is_leaf()) {
      const size_t child = child_for(*node, key);
      if (child + 1 < node->children.size()) next = node->children[child + 1].second.get();
      node = node->children[child].second.get();
    }
    size_t index = count_up_to(node->entries, key);
    if (or_equal && index > 0 && !(node->entries[index - 1].first < key)) --index;
    if (index == node->entries.size()) {
      if (next == nullptr) return {};
      for (node = next, index = 0; !node->is_leaf();) node = node->children[0].second.get();
    }
    Iterator found;
    found.root_ = root;
    found.entry_ = node->entries.data() + index;
    found.leaf_end_ = node->entries.data() + node->entries.size();
    return found;
  }

  // The copy may be one item too large.
  static std::shared_ptr<Node> with_entry(const Node& node, Entry entry) {
    auto copy = std::make_shared<Node>();
    if (node.is_leaf()) {
      const auto after = node.entries.begin() + count_up_to(node.entries, entry.first);
      const bool replaces = after != node.entries.begin() && !(after[-1].first < entry.first);
      copy->entries.reserve(node.entries.size() + 1);
      copy->entries.assign(node.entries.begin(), replaces ? after - 1 : after);
      copy->entries.push_back(std::move(entry));
      copy->entries.insert(copy->entries.end(), after, node.entries.end());
      return copy;
    }
    const size_t index = child_for(node, entry.first);
    const std::shared_ptr<Node> child = with_entry(*node.children[index].second, std::move(entry));
    const NodePtr upper = split_if_full(*child);
    copy->children = node.children;
    copy->children[index] = {child->least_key(), child};
    if (upper)
      copy->children.emplace(copy->children.begin() + index + 1, upper->least_key(), upper);
    return copy;
  }

  // Returns the upper half, or null if the node is not too large.
  static NodePtr split_if_full(Node& node) {
    if (node.entries.size() + node.children.size() <= max_node_size) return nullptr;
    const auto move_half = [](auto& from, auto& to) {
      const auto middle = from.begin() + from.size() / 2;
      to.assign(std::make_move_iterator(middle), std::make_move_iterator(from.end()));
      from.erase(middle, from.end());
    };
    auto upper = std::make_shared<Node>();
    move_half(node.entries, upper->entries);
    move_half(node.children, upper->children);
    return upper;
  }

  // Null if nothing is left.
  static NodePtr without_key(const Node& node, const Key& key) {
    auto copy = std::make_shared<Node>();
    copy->entries = node.entries;
    copy->children = node.children;
    if (node.is_leaf()) {
      copy->entries.erase(copy->entries.begin() + count_up_to(node.entries, key) - 1);
    } else {
      const auto child = copy->children.begin() + child_for(node, key);
      if (const NodePtr rest = without_key(*child->second, key)) {
        *child = {rest->least_key(), rest};
      } else {
        copy->children.erase(child);
      }
    }
    return copy->entries.empty() && copy->children.empty() ? nullptr : copy;
  }

  NodePtr root_;
  size_t size_ = 0;
};

}  // namespace asofdb

#include "catalog/schema/catalog.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "catalog/schema/definition_bytes.h"

namespace asofdb {
namespace {

// A catalog beside a plain map of the same objects, which answers by looking at all of them.
struct ModelledCatalog {
  Catalog catalog;
  std::map<Oid, ObjectPtr> model;

  void change_at_random(std::mt19937& random) {
    const auto any_oid = [&] { return static_cast<Oid>(first_user_oid + random() % 600); };
    const Oid oid = any_oid();
    if (random() % 4 == 0) {
      catalog.erase(oid);
      model.erase(oid);
      return;
    }
    auto view = std::make_shared<ViewDefinition>();
    view->oid = oid;
    view->parent = 100 + random() % 3;
    view->name = fmt::format("v{}", oid);
    view->sql.resize(random() % 100);
    view->dependencies = {{any_oid()}, {any_oid(), 1}};
    catalog.put(view);
    model[oid] = view;
  }

  template <typename Test>
  std::vector<ObjectPtr> objects_where(Test test) const {
    std::vector<ObjectPtr> found;
    for (const auto& [oid, object] : model) {
      if (test(*object)) found.push_back(object);
    }
    return found;
  }

  void expect_agreement() const {
    for (Oid parent = 100; parent < 103; ++parent) {
      EXPECT_EQ(catalog.children(parent),
                objects_where([&](const CatalogObject& each) { return each.parent == parent; }));
    }
    for (Oid used = first_user_oid; used < first_user_oid + 600; used += 17) {
      EXPECT_EQ(catalog.dependents(used), objects_where([&](const CatalogObject& each) {
                  return std::ranges::count(dependencies_of(each), used, &Dependency::object) > 0;
                }));
    }
    size_t bytes = 0;
    for (const auto& [oid, object] : model) {
      bytes += definition_bytes(*object);
      EXPECT_EQ(catalog.find_relation(object->parent, object->name), object);
    }
    EXPECT_EQ(catalog.user_bytes(), bytes);
  }
};

std::vector<Oid> modelled_differences(const ModelledCatalog& a, const ModelledCatalog& b) {
  std::set<Oid> oids;
  for (const auto& [from, to] : {std::pair(&a.model, &b.model), std::pair(&b.model, &a.model)}) {
    for (const auto& [oid, object] : *from) {
      if (!to->contains(oid) || to->at(oid) != object) oids.insert(oid);
    }
  }
  return {oids.begin(), oids.end()};
}

TEST(CatalogVersions, AgreeWithAModelAndLeaveOlderOnesAlone) {
  std::mt19937 random(1);
  ModelledCatalog current;
  for (const int changes : {1, 20, 700, 0, 1, 3, 40, 300}) {
    const ModelledCatalog before = current;
    for (int i = 0; i < changes; ++i) current.change_at_random(random);
    before.expect_agreement();
    current.expect_agreement();
    EXPECT_EQ(before.catalog.differences(current.catalog), modelled_differences(before, current));
  }
}

}  // namespace
}  // namespace asofdb

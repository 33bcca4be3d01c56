#pragma once

#include <optional>

#include "metadata/store.hpp"

namespace codims::metadata {

struct Definition {
  enum class Kind : std::uint8_t { view, dataset };

  Kind kind = Kind::view;
  std::string name = {};
  std::string text = {};                  // a view's query, or a data set's absolute path
  std::vector<std::string> columns = {};  // a view's new names for its query's columns, if any
};

// The user's persistent views and named data sets, which share one set of names that ignore letter
// case. A change is on the disk when it returns. Every call may throw a StoreError.
class Definitions {
 public:
  explicit Definitions(std::string home, const std::atomic<bool>* cancelled = nullptr,
                       Patience patience = std::chrono::seconds(5));

  std::optional<Definition> find(const std::string& name);
  std::vector<std::string> names();

  // Replaces only a definition of the same kind. If one is in the way, returns its kind.
  std::optional<Definition::Kind> add(const Definition& definition, bool replace);

  void remove(Definition::Kind kind, const std::string& name);

  Rows list_views();     // name, columns, query, created
  Rows list_datasets();  // name, path, created

 private:
  Rows select(const char* sql);
  std::optional<Definition> look_up(const std::string& name);

  Store store_;
  Patience patience_;
};

}  // namespace codims::metadata

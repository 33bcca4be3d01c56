#pragma once

#include <codims/registry.hpp>
#include <map>

#include "metadata/definitions.hpp"
#include "metadata/history.hpp"
#include "optimizer/binder/binder.hpp"

namespace codims {

// The Metadata Manager as statements see it: the names that they define, and its tables.
class Catalog {
 public:
  // Makes its names known to `scope` and its tables to `registry`. Touches no file until it is
  // needed. An empty `home` keeps nothing.
  Catalog(const std::string& home, Scope& scope, Registry& registry,
          const std::atomic<bool>& cancelled);

  // A rehearsal, such as a run with --explain, sees its own changes but stores none.
  void begin_run(bool rehearsal);

  // These also handle the views that last for one run, which hide stored names.
  void create(const ast::CreateView& statement, Binder& binder);
  void create(const ast::CreateDataset& statement, Binder& binder);
  void drop(const ast::Drop& statement);

  metadata::History& history() { return history_; }

 private:
  using Definition = metadata::Definition;

  std::optional<Definition> find(const std::string& name);
  std::optional<View> stored_view(const std::string& name);
  std::vector<std::string> stored_names();
  void store(const Definition& definition, bool replace, const ast::Name& name);

  Scope& scope_;
  const Registry& registry_;
  metadata::Definitions definitions_;
  metadata::History history_;
  bool rehearsal_ = false;
  std::map<std::string, std::optional<Definition>> rehearsed_;  // by lower-case name
};

}  // namespace codims

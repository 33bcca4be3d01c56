#pragma once

#include <codims/batch.hpp>
#include <codims/operator.hpp>
#include <codims/plan.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace codims {

class BlockStore;
class Dataset;
class Planner;
class Registry;

// Computes an expression for each row of a batch. Safe to call from several threads.
using Evaluator = std::function<Column(const Batch&)>;

// What the engine offers the programs of one statement, from binding to its last row. Every
// member is safe to call from several threads. Programs may use oneTBB: they run in the
// statement's arena, so they keep to its number of threads.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual const Registry& registry() const = 0;
  virtual std::size_t memory_limit() const = 0;

  // Throws once the user has cancelled. The engine checks between batches, so only work that
  // takes more than about a tenth of a second has to.
  virtual void check_cancelled() const = 0;

  // Tells the user something that does not stop the query. Repeats are dropped.
  virtual void warn(const std::string& message) = 0;

  // How far the statement's longest job has come, from 0 to 1.
  virtual void report_progress(double fraction) = 0;

  // Runs a split on all threads, and returns its rows in order.
  virtual Batch collect(Split& split, const Schema& schema) = 0;

  // Optimizes and runs a plan at once, for a program that needs a relation's rows to bind.
  virtual Batch evaluate(Plan plan, Planner& planner) = 0;

  // For batches that hold the columns `layout`, in that order.
  virtual Evaluator compile(const Expr& expression, std::span<const PlanColumn> layout) = 0;

  // The object known by `key`, which `make` builds on first use. It lives as long as the
  // statement, so binding and running open a file, or build an index, only once.
  template <class T, class Make>
  std::shared_ptr<T> shared(const std::string& key, Make&& make) {
    using Mutable = std::remove_const_t<T>;
    return std::static_pointer_cast<T>(shared_object(key, [&]() -> std::shared_ptr<void> {
      return std::const_pointer_cast<Mutable>(std::shared_ptr<T>(make()));
    }));
  }

  // Opens a mesh or volume with the reader registered for its extension, once per statement.
  std::shared_ptr<const Dataset> open_dataset(const std::string& path);

  // Reads blocks from depots. It is set up on first use. A runtime that has none throws.
  virtual BlockStore& block_store();

 protected:
  virtual std::shared_ptr<const Dataset> read_dataset(const std::string& path);
  virtual std::shared_ptr<void> shared_object(
      const std::string& key, const std::function<std::shared_ptr<void>()>& make) = 0;
};

}  // namespace codims

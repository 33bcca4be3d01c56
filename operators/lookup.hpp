#pragma once

#include <codims/program.hpp>

#include "operators/evaluator.hpp"

namespace codims {

// Replaces `out` with the next pairs, about a batch of them, or returns false if none is left.
using MatchCursor = std::function<bool(Matches& out)>;

// The side of a join that is held in memory, with the index that finds a batch's partners in it.
class Lookup {
 public:
  // `layout` is that of the batches that will probe.
  static std::unique_ptr<Lookup> prepare(const Plan& join, const EddyStep& step, Layout layout,
                                         const Context& context);
  virtual ~Lookup() = default;

  // Reads and indexes the input. Inside a loop, an input that is the same in every round is read
  // only once.
  void load();

  const Batch& rows() const { return rows_; }

  // Whether a probe may have more than one partner.
  virtual bool multiplies() const { return true; }

  // The partners of each probe come in the order of the input. Called from several threads.
  virtual MatchCursor probe(const Batch& batch) const = 0;

 protected:
  Lookup(const Plan& input, const Context& context);
  virtual void build_index() {}

 private:
  const Plan& plan_;
  Prepared input_;
  Batch rows_;
  bool loaded_ = false;
};

}  // namespace codims

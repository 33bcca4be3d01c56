#include "operators/evaluator.hpp"

#include "operators/apply.hpp"
#include "operators/functions/membership.hpp"

namespace codims {
namespace {

// An argument that is computed for only some rows of the batch.
struct Branch {
  Evaluator evaluate;
  Positions reads;

  Column operator()(const Batch& batch, const Selection& rows) const {
    return evaluate(rows.size() == batch.rows ? batch : take_columns(batch, reads, rows));
  }
};

std::vector<Branch> branches_of(const Expr& expression, Layout layout, const Context& context) {
  std::vector<Branch> branches;
  for (const Expr& argument : expression.arguments) {
    branches.push_back({compile(argument, layout, context), positions_read(argument, layout)});
  }
  return branches;
}

template <class Keep>
Selection narrowed(const Selection& rows, Keep keep) {
  return rows.subset(Selection::where(rows.size(), keep));
}

// AND is settled by a false argument and OR by a true one. A row that is never settled is NULL if
// any argument was.
Column connect(const std::vector<Branch>& terms, bool settling, const Batch& batch) {
  Column result = Column::repeat(Type::boolean, settling, batch.rows);
  std::vector<bool> unknown;
  Selection open = Selection::all(batch.rows);
  for (const Branch& term : terms) {
    if (open.empty()) break;
    const Column column = term(batch, open);
    const bool* values = column.values<bool>().data();
    if (column.nulls().empty()) {
      open = narrowed(open, [=](std::size_t i) { return values[i] != settling; });
      continue;
    }
    const bool* nulls = column.nulls().data();
    unknown.resize(batch.rows);
    for (std::size_t i = 0; i < open.size(); ++i) {
      if (nulls[i]) unknown[open[i]] = true;
    }
    open = narrowed(open, [=](std::size_t i) { return nulls[i] || values[i] != settling; });
  }
  const std::span<bool> values = result.writable<bool>();
  for (std::size_t i = 0; i < open.size(); ++i) values[open[i]] = !settling;
  if (!unknown.empty()) {
    const std::span<bool> nulls = result.writable_nulls();
    for (std::size_t i = 0; i < open.size(); ++i) nulls[open[i]] = unknown[open[i]];
  }
  return result;
}

Column choose(const std::vector<Branch>& branches, const Type& type, const Batch& batch) {
  Column result(type, batch.rows);
  Selection open = Selection::all(batch.rows);
  for (std::size_t when = 0; when + 1 < branches.size() && !open.empty(); when += 2) {
    const Column condition = branches[when](batch, open);
    const Selection chosen = open.subset(Selection::true_rows(condition));
    if (chosen.empty()) continue;
    result.scatter(chosen, branches[when + 1](batch, chosen));
    const bool* holds = condition.values<bool>().data();
    open = narrowed(open, [&](std::size_t i) { return condition.is_null(i) || !holds[i]; });
  }
  if (!open.empty()) result.scatter(open, branches.back()(batch, open));
  return result;
}

Column coalesce(const std::vector<Branch>& branches, const Type& type, const Batch& batch) {
  Column result(type, batch.rows);
  Selection open = Selection::all(batch.rows);
  for (const Branch& branch : branches) {
    if (open.empty()) break;
    const Column values = branch(batch, open);
    result.scatter(open, values);
    open = narrowed(open, [&](std::size_t i) { return values.is_null(i); });
  }
  return result;
}

// The column is filled on first use, and only as long as needed, since a call may have thousands
// of constant arguments.
class Constant {
 public:
  explicit Constant(const Expr& expression) : type_(expression.type), value_(expression.value) {}

  Column operator()(const Batch& batch) {
    const std::lock_guard lock(mutex_);
    if (filled_.size() < batch.rows) filled_ = Column::repeat(type_, value_, batch.rows);
    return filled_.slice(0, batch.rows);
  }

 private:
  Type type_;
  Value value_;
  std::mutex mutex_;
  Column filled_ = Column(type_, 0);
};

std::span<const Expr> arguments_read(const Expr& call) {
  return {call.arguments.data(), functions::has_hashed_list(call) ? 1 : call.arguments.size()};
}

}  // namespace

Evaluator compile(const Expr& expression, Layout layout, const Context& context) {
  switch (expression.kind) {
    case Expr::Kind::constant:
      return [constant = std::make_shared<Constant>(expression)](const Batch& batch) {
        return (*constant)(batch);
      };
    case Expr::Kind::column:
      return [position = position_of(expression.column, layout)](const Batch& batch) {
        return batch[position];
      };
    case Expr::Kind::call:
      return [arguments = compile_all(arguments_read(expression), layout, context),
              kernel = apply_program(expression, context),
              type = expression.type](const Batch& batch) {
        return batch.empty() ? Column(type, 0) : kernel(arguments(batch));
      };
    case Expr::Kind::all:
    case Expr::Kind::any:
      return [terms = branches_of(expression, layout, context),
              settling = expression.kind == Expr::Kind::any](const Batch& batch) {
        return connect(terms, settling, batch);
      };
    case Expr::Kind::choice:
    case Expr::Kind::coalesce: break;
  }
  return [branches = branches_of(expression, layout, context), type = expression.type,
          combine = expression.kind == Expr::Kind::choice ? choose : coalesce](const Batch& batch) {
    return combine(branches, type, batch);
  };
}

Projection compile_all(std::span<const Expr> expressions, Layout layout, const Context& context) {
  std::vector<Evaluator> evaluators;
  for (const Expr& expression : expressions) {
    evaluators.push_back(compile(expression, layout, context));
  }
  return [evaluators = std::move(evaluators)](const Batch& batch) {
    Batch result{{}, batch.rows};
    result.columns.reserve(evaluators.size());
    for (const Evaluator& evaluate : evaluators) result.columns.push_back(evaluate(batch));
    return result;
  };
}

}  // namespace codims

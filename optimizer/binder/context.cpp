#include "optimizer/binder/context.hpp"

#include <fmt/core.h>

#include <codims/text.hpp>

namespace codims::binder {
namespace {

constexpr std::size_t max_depth = 1000;
constexpr std::size_t max_repeated_nodes = 1'000'000;

std::size_t count_nodes(const Expr& expression) {
  std::size_t nodes = 1;
  for (const Expr& argument : expression.arguments) nodes += count_nodes(argument);
  return nodes;
}

std::size_t count_nodes(const Plan& plan) {
  std::size_t nodes = 20 + plan.columns.size();
  for (const Expr& expression : plan.expressions) nodes += count_nodes(expression);
  for (const Plan& input : plan.inputs) nodes += count_nodes(input);
  return nodes;
}

}  // namespace

void fail(SourceRange range, const std::string& message, std::string hint) {
  throw Error(ErrorKind::query, message, std::move(hint), range);
}

const View* Context::view(std::string_view name, bool persistent_only) {
  const std::string key = lower_case(name);
  for (const auto* views : {&scope_.views, &stored_views_}) {
    if (persistent_only && views == &scope_.views) continue;
    if (const auto found = views->find(key); found != views->end()) return &found->second;
  }
  std::optional<View> stored = scope_.stored_view ? scope_.stored_view(key) : std::nullopt;
  return stored ? &stored_views_.emplace(key, std::move(*stored)).first->second : nullptr;
}

std::optional<std::string> Context::dataset_path(std::string_view name) const {
  return scope_.dataset_path ? scope_.dataset_path(lower_case(name)) : std::nullopt;
}

Context::Hold Context::descend(std::size_t levels, SourceRange range) {
  if (depth_ + levels > max_depth) {
    throw Error(
        ErrorKind::resource,
        fmt::format("the query is more than {} operators deep, counting its views", max_depth), {},
        range);
  }
  return {depth_, levels};
}

Context::Hold Context::visit(const void* syntax) {
  return {repeating_, visited_.insert(syntax).second ? 0U : 1U};
}

void Context::spend(std::size_t nodes, SourceRange range) {
  if (repeating_ == 0) return;
  spent_ += nodes;
  if (spent_ <= max_repeated_nodes) return;
  throw Error(ErrorKind::resource,
              "the query grows too large as its views and repeated parts are written out",
              "save a part that is used many times with COPY, and read that file", range);
}

void Context::reset_budget() {
  visited_.clear();
  spent_ = 0;
}

Expr Context::copy(const Expr& expression) {
  require_repeatable(expression, registry());
  const Hold repeat(repeating_, 1);
  spend(count_nodes(expression), expression.range);
  return expression;
}

Plan Context::copy(const Plan& plan) {
  const Hold repeat(repeating_, 1);
  spend(count_nodes(plan), plan.range);
  return plan;
}

}  // namespace codims::binder

#include "optimizer/binder/binder.hpp"

#include <fmt/core.h>

#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/options.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/types.hpp"

namespace codims {
namespace {

const Setting* find_setting(const Registry& registry, std::string_view name) {
  for (const Setting& setting : registry.settings()) {
    if (same_name(setting.name, name)) return &setting;
  }
  return nullptr;
}

// The meaning of a bare word after SET, as in `SET fuse = off`.
std::optional<Value> word_as(const std::string& word, const Type& type) {
  if (type == Type::text) return word;
  if (type != Type::boolean) return std::nullopt;
  if (same_name(word, "yes")) return true;
  if (same_name(word, "off") || same_name(word, "no")) return false;
  return std::nullopt;
}

}  // namespace

Binder::Binder(Runtime& runtime, Scope& scope)
    : context_(std::make_unique<binder::Context>(*this, runtime, scope)) {}

Binder::~Binder() = default;

Plan Binder::bind(const ast::Query& query) {
  Plan plan = binder::bind_query({*context_}, query);
  if (!context_->draws().start_again()) return plan;
  context_->reset_budget();
  return binder::bind_query({*context_}, query);
}

void Binder::check(const ast::CreateView& statement) {
  const ast::NamedQuery& view = statement.view;
  const binder::OpenView open{view.name.text, nullptr, statement.persistent};
  binder::bind_query({.context = *context_, .view = &open}, *view.query,
                     binder::texts_of(view.columns), view.name.range);
}

Value Binder::constant(const ast::Expr& expression) {
  return binder::bind_constant({*context_}, expression, "this value");
}

std::string Binder::path(const ast::Expr& expression) {
  return binder::bind_constant({*context_}, expression, "a path", Type::text).text();
}

Value Binder::setting_value(const ast::Set& statement) {
  const ast::Name& name = statement.name;
  const Setting* setting = find_setting(context_->registry(), name.text);
  if (setting == nullptr) {
    std::vector<std::string> choices;
    for (const Setting& known : context_->registry().settings()) choices.push_back(known.name);
    binder::fail(name.range, fmt::format("no setting is named \"{}\"", name.text),
                 suggest(name.text, choices));
  }
  const ast::Expr& value = statement.value;
  const Type type = setting->initial.type();
  if (value.kind == ast::Expr::Kind::name && value.names.size() == 1 &&
      !context_->scope().parameters.has(value.names.front().text)) {
    if (std::optional<Value> meaning = word_as(value.names.front().text, type))
      return std::move(*meaning);
  }
  return binder::bind_constant({*context_}, value, "the setting " + setting->name, type);
}

Options Binder::bind_options(const Program& program, std::span<const ast::Expr> options,
                             SourceRange call) {
  return binder::bind_options({*context_}, program, options, call);
}

Runtime& Binder::runtime() { return context_->runtime(); }

PlanColumn Binder::new_column(Field field) { return context_->new_column(std::move(field)); }

Value Binder::parameter(std::string_view name) { return context_->scope().parameters.read(name); }

Value Binder::setting(std::string_view name) const {
  const auto& changed = context_->scope().settings;
  if (const auto found = changed.find(lower_case(name)); found != changed.end())
    return found->second;
  const Setting* setting = find_setting(context_->registry(), name);
  return setting != nullptr ? setting->initial : Value();
}

Plan Binder::bind_table(std::string_view program, Options options,
                        std::vector<std::pair<std::string, Plan>> inputs) {
  return binder::bind_table(*context_, program, options, inputs, {});
}

Expr Binder::bind_scalar(std::string_view program, std::vector<Expr> arguments) {
  return binder::call_scalar(*context_, program, std::move(arguments), {});
}

Expr Binder::convert(Expr expression, const Type& type) {
  return binder::convert(std::move(expression), type);
}

}  // namespace codims

#include "optimizer/binder/types.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <codims/text.hpp>

#include "optimizer/binder/context.hpp"

namespace codims::binder {
namespace {

struct TypeName {
  std::string_view name;
  Type::Kind kind;
};

constexpr std::array<TypeName, 15> type_names = {{{"BOOLEAN", Type::boolean},
                                                  {"INTEGER", Type::integer},
                                                  {"REAL", Type::real},
                                                  {"TEXT", Type::text},
                                                  {"VEC3", Type::vec3},
                                                  {"BOOL", Type::boolean},
                                                  {"INT", Type::integer},
                                                  {"BIGINT", Type::integer},
                                                  {"DOUBLE", Type::real},
                                                  {"FLOAT", Type::real},
                                                  {"VARCHAR", Type::text},
                                                  {"SMALLINT", Type::integer},
                                                  {"TINYINT", Type::integer},
                                                  {"NUMERIC", Type::real},
                                                  {"CHAR", Type::text}}};

Value widen(const Value& value, const Type& type) {
  if (value.is_null() || value.type() == type) return value;
  if (value.type() != Type::boolean) return type == Type::real ? value.real() : value;
  const int bit = value.boolean() ? 1 : 0;
  return type == Type::real ? Value(static_cast<double>(bit)) : Value(bit);
}

bool accepts_as_it_is(const Type& wanted, const Type& given) {
  return wanted == Type::any || (wanted == Type::handle && given.kind() == Type::handle);
}

}  // namespace

std::optional<int> conversion_cost(const Type& from, const Type& to) {
  if (from == to) return 0;
  if (from == Type::any || accepts_as_it_is(to, from)) return 1;
  if (from == Type::integer && to == Type::real) return 2;
  if (from == Type::boolean && to.is_number()) return to == Type::integer ? 2 : 3;
  return std::nullopt;
}

std::optional<Type> common_type(const Type& a, const Type& b) {
  if (b == Type::any) return a;
  if (conversion_cost(a, b)) return b;
  if (conversion_cost(b, a)) return a;
  return std::nullopt;
}

Type unify(const Type& a, const Type& b, std::string_view things, SourceRange range) {
  if (std::optional<Type> type = common_type(a, b)) return *type;
  fail(range, fmt::format("{} have different types, {} and {}", things, a.name(), b.name()),
       "convert one with CAST(value AS type)");
}

Expr convert(Expr expression, const Type& type) {
  if (expression.type == type || accepts_as_it_is(type, expression.type)) return expression;
  if (expression.kind == Expr::Kind::constant &&
      (expression.value.is_null() || conversion_cost(expression.type, type))) {
    expression.value = widen(expression.value, type);
    expression.type = type;
    return expression;
  }
  Expr cast{.kind = Expr::Kind::call, .type = type, .call = {"cast"}, .range = expression.range};
  cast.arguments.push_back(std::move(expression));
  return cast;
}

Expr as_condition(Expr expression) {
  if (!conversion_cost(expression.type, Type::real)) {
    fail(expression.range,
         fmt::format("a condition must be BOOLEAN, but this is {}", expression.type.name()));
  }
  return convert(std::move(expression), Type::boolean);
}

void require_order(const Type& type, SourceRange range) {
  if (type.kind() != Type::handle) return;
  fail(range, fmt::format("values of the type {} have no order", type.name()));
}

std::optional<Value> exactly_as(const Value& value, const Type& type) {
  if (accepts_as_it_is(type, value.type())) return value;
  if (conversion_cost(value.type(), type)) return widen(value, type);
  if (!value.type().is_number()) return std::nullopt;
  const double number = value.real();
  if (type == Type::boolean && (number == 0 || number == 1)) return number == 1;
  if (type == Type::integer && number == std::trunc(number) && std::abs(number) < 0x1p63) {
    return static_cast<std::int64_t>(number);
  }
  return std::nullopt;
}

Type type_named(const ast::Name& name) {
  std::vector<std::string> choices;
  for (const TypeName& known : type_names) {
    if (same_name(known.name, name.text)) return known.kind;
    choices.push_back(Type(known.kind).name());
  }
  fail(name.range, fmt::format("no type is named \"{}\"", name.text), suggest(name.text, choices));
}

}  // namespace codims::binder

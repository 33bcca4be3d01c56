#pragma once

#include <codims/plan.hpp>
#include <optional>
#include <span>
#include <string_view>

#include "parser/ast.hpp"

namespace codims::binder {

// Nothing if a value of one type may not stand for the other without CAST.
std::optional<int> conversion_cost(const Type& from, const Type& to);

// The narrowest type that holds both.
std::optional<Type> common_type(const Type& a, const Type& b);

// The same, or an error that says which `things` disagree.
Type unify(const Type& a, const Type& b, std::string_view things, SourceRange range);

Expr convert(Expr expression, const Type& type);

// A number is true unless it is zero.
Expr as_condition(Expr expression);

void require_order(const Type& type, SourceRange range);

// The constant in that type, if nothing is lost: 1e3 is a fine INTEGER, and 1.5 is none.
std::optional<Value> exactly_as(const Value& value, const Type& type);

Type type_named(const ast::Name& name);

}  // namespace codims::binder

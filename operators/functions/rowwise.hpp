#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

#include "operators/functions/signature.hpp"

// Compiles a loop for AVX2 as well, and picks at run time: plain x86-64 cannot compare 64-bit
// integers in vectors. Such a function must not throw. Clang cannot clone templates.
#if defined(__x86_64__) && !defined(__clang__)
#define CODIMS_VECTOR_LOOP __attribute__((target_clones("avx2", "default")))
#else
#define CODIMS_VECTOR_LOOP
#endif

// Makes kernels of functions of one row. A function's result type says how it can fail:
//   double          `undefined` is NULL, unless an argument was NaN already
//   Checked         an overflow is an error
//   std::optional   no value is NULL
// A std::string_view must point into the first argument, and a std::string is copied. A function
// marked noexcept is plain arithmetic, and its loop is vectorized.
namespace codims::functions {

using Integer = std::int64_t;
using Text = std::string_view;

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

struct Checked {
  Integer value;
  Integer overflow;  // negative if there was one; a whole word, so that the loop vectorizes
};

[[noreturn]] void throw_overflow();

// Makes NULL each NaN of `result` that does not come from a NaN among the arguments.
void mark_undefined(Column& result, const Batch& arguments);

template <class Out, class Function, class... In>
CODIMS_VECTOR_LOOP void vector_loop(Function function, std::size_t rows, Out* __restrict out,
                                    const In*... in) noexcept {
  for (std::size_t row = 0; row < rows; ++row) out[row] = function(in[row]...);
}

template <class Function, class... In>
CODIMS_VECTOR_LOOP bool checked_loop(Function function, std::size_t rows, Integer* __restrict out,
                                     const In*... in) noexcept {
  Integer overflow = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const Checked result = function(in[row]...);
    out[row] = result.value;
    overflow |= result.overflow;
  }
  return overflow >= 0;
}

template <class Result>
struct ElementOf : std::type_identity<Result> {};
template <class T>
struct ElementOf<std::optional<T>> : ElementOf<T> {};
template <>
struct ElementOf<Checked> : std::type_identity<Integer> {};
template <>
struct ElementOf<std::string> : std::type_identity<Text> {};

template <class Function, class... In>
Column map_values(const Function& function, const Batch& arguments, const In*... in) {
  using Result = decltype(function(*in...));
  using Element = typename ElementOf<Result>::type;
  const std::size_t rows = arguments.rows;
  Column column(kind_of<Element>(), rows);
  Element* out = column.writable<Element>().data();
  if constexpr (std::is_same_v<Result, Checked>) {
    if (!checked_loop(function, rows, out, in...)) throw_overflow();
  } else if constexpr (std::is_same_v<Result, std::string>) {
    const auto store = std::make_shared<TextStore>();
    for (std::size_t row = 0; row < rows; ++row) out[row] = store->add(function(in[row]...));
    column.retain(store);
  } else if constexpr (std::is_same_v<Result, std::optional<Element>>) {
    for (std::size_t row = 0; row < rows; ++row) {
      const Result result = function(in[row]...);
      out[row] = result.value_or(Element{});
      if (!result) column.writable_nulls()[row] = true;
    }
  } else if constexpr (noexcept(function(*in...))) {
    vector_loop(function, rows, out, in...);
  } else {
    for (std::size_t row = 0; row < rows; ++row) out[row] = function(in[row]...);
  }
  if constexpr (std::is_same_v<Result, double>) mark_undefined(column, arguments);
  if constexpr (std::is_same_v<Result, Text>) column.retain_storage_of(arguments[0]);
  return column;
}

template <class Function, class Call = decltype(&Function::operator())>
struct Rowwise;

template <class Function, class Result, class... In, bool Plain>
struct Rowwise<Function, Result (Function::*)(In...) const noexcept(Plain)> {
  static Column map(const Function& function, const Batch& arguments) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return map_values(function, arguments, arguments[I].template values<In>().data()...);
    }
    (std::index_sequence_for<In...>{});
  }

  static void add(Registry& registry, const Signature& signature) {
    declare(registry, signature, {kind_of<In>()...}, kind_of<typename ElementOf<Result>::type>(),
            [](const Batch& arguments) { return map(Function{}, arguments); });
  }
};

// Calls `function` with the leading columns of each row.
template <class Function>
Column map_rows(const Batch& arguments, const Function& function) {
  return Rowwise<Function>::map(function, arguments);
}

// Registers one overload for each function. The functions capture nothing.
template <class... Functions>
void add_rowwise(Registry& registry, const Signature& signature, Functions... /*functions*/) {
  (Rowwise<Functions>::add(registry, signature), ...);
}

}  // namespace codims::functions

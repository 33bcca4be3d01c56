#pragma once

#include <array>
#include <codims/type.hpp>
#include <optional>
#include <string_view>

#include "wrappers/csv/cells.hpp"

namespace codims::csv {

// The first cell of each form in a column.
class FormsSeen {
 public:
  void add(Form form, std::string_view cell) {
    std::string_view& first = first_[static_cast<std::size_t>(form)];
    if (first.empty()) first = cell;
  }
  void add(const FormsSeen& later) {
    for (std::size_t form = 0; form < form_count; ++form) {
      add(static_cast<Form>(form), later.first_[form]);
    }
  }

  // Of the first of these forms that has been seen. Empty if none has.
  template <class... Forms>
  std::string_view first(Form form, Forms... others) const {
    const std::string_view cell = first_[static_cast<std::size_t>(form)];
    if constexpr (sizeof...(others) > 0) return cell.empty() ? first(others...) : cell;
    return cell;
  }
  template <class... Forms>
  bool has(Forms... forms) const {
    return !first(forms...).empty();
  }

  // A cell that keeps the column from holding numbers, if there is one.
  std::string_view obstacle(std::optional<char> decimal) const {
    const std::string_view point = first(Form::point_real, Form::point_or_thousands);
    const std::string_view comma = first(Form::comma_real, Form::comma_or_thousands);
    if (has(Form::text, Form::boolean)) return first(Form::text, Form::boolean);
    if (decimal) return *decimal == ',' ? point : comma;
    if (!point.empty() && !comma.empty()) return point.data() < comma.data() ? comma : point;
    // Such digits are a label rather than an amount, and a REAL would lose some of them.
    return has_reals() ? std::string_view() : first(Form::huge_integer);
  }

  Type type(std::optional<char> decimal) const {
    const bool numbers = has_reals() || has(Form::integer, Form::huge_integer);
    if (numbers && obstacle(decimal).empty()) {
      return has_reals() || has(Form::huge_integer) ? Type::real : Type::integer;
    }
    if (!numbers && !has(Form::text) && has(Form::boolean)) return Type::boolean;
    // With no values at all, as in a file of only a header, numbers are the likelier use.
    return numbers || has(Form::text, Form::missing) ? Type::text : Type::integer;
  }

 private:
  bool has_reals() const {
    return has(Form::unmarked_real, Form::point_real, Form::comma_real, Form::point_or_thousands,
               Form::comma_or_thousands);
  }

  std::array<std::string_view, form_count> first_;
};

}  // namespace codims::csv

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

  // Whether the thousands separators of this column show that the decimal mark is this one.
  bool proves(char decimal) const {
    if (has(Form::text, Form::boolean)) return false;
    return decimal == '.'
               ? has(Form::grouped_point_real) || (has(Form::comma_groups) && has_numbers())
               : has(Form::grouped_comma_real) || (has(Form::point_groups) && has_numbers());
  }

  // A cell that cannot be a number with this decimal mark.
  std::string_view against(char decimal) const {
    return decimal == '.' ? first(Form::comma_real, Form::grouped_comma_real, Form::point_groups)
                          : first(Form::point_real, Form::grouped_point_real, Form::comma_groups);
  }

  // A cell that keeps the column from holding numbers, if there is one.
  std::string_view obstacle(std::optional<char> decimal) const {
    if (has(Form::text, Form::boolean)) return first(Form::text, Form::boolean);
    if (decimal) return against(*decimal);
    const std::string_view point = first(Form::point_real, Form::point_or_thousands);
    const std::string_view comma = first(Form::comma_real, Form::comma_or_thousands);
    if (!point.empty() && !comma.empty()) return point.data() < comma.data() ? comma : point;
    const std::string_view grouped = first(Form::grouped_point_real, Form::grouped_comma_real,
                                           Form::point_groups, Form::comma_groups);
    if (!grouped.empty()) return grouped;
    // Such digits are a label rather than an amount, and a REAL would lose some of them.
    return has_reals(decimal) ? std::string_view() : first(Form::huge_integer);
  }

  bool has_separators(std::optional<char> decimal) const {
    return has_groups() || has(Form::grouped_point_real, Form::grouped_comma_real) ||
           (decimal && has(*decimal == '.' ? Form::comma_or_thousands : Form::point_or_thousands));
  }

  Type type(std::optional<char> decimal) const {
    const bool numbers = has_numbers() || (decimal && has_groups());
    if (numbers && obstacle(decimal).empty()) {
      return has_reals(decimal) || has(Form::huge_integer) ? Type::real : Type::integer;
    }
    if (numbers || has_groups() || has(Form::text)) return Type::text;
    if (has(Form::boolean)) return Type::boolean;
    // With no values at all, as in a file of only a header, numbers are the likelier use.
    return has(Form::missing) ? Type::text : Type::integer;
  }

 private:
  bool has_groups() const {
    return has(Form::point_groups, Form::comma_groups, Form::other_groups);
  }
  bool has_numbers() const { return has_reals({}) || has(Form::integer, Form::huge_integer); }
  bool has_reals(std::optional<char> decimal) const {
    return has(Form::unmarked_real, Form::point_real, Form::comma_real, Form::grouped_point_real,
               Form::grouped_comma_real) ||
           (decimal != ',' && has(Form::point_or_thousands)) ||
           (decimal != '.' && has(Form::comma_or_thousands));
  }

  std::array<std::string_view, form_count> first_;
};

}  // namespace codims::csv

#include <fmt/format.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/text.hpp>

#include "wrappers/csv/csv_file.hpp"
#include "wrappers/csv/forms_seen.hpp"
#include "wrappers/names.hpp"

namespace codims::csv {
namespace {

// A number such as 1,500.5 tells how to read 1,500, unless the file also has the other mark.
std::optional<char> proven_decimal(const std::vector<FormsSeen>& columns) {
  for (const char mark : {'.', ','}) {
    const auto proves = [&](const FormsSeen& forms) { return forms.proves(mark); };
    const auto denies = [&](const FormsSeen& forms) {
      return !forms.has(Form::text, Form::point_groups, Form::comma_groups) &&
             !forms.against(mark).empty();
    };
    if (std::any_of(columns.begin(), columns.end(), proves) &&
        std::none_of(columns.begin(), columns.end(), denies)) {
      return mark;
    }
  }
  return std::nullopt;
}

}  // namespace

void CsvFile::choose_types(const std::vector<FormsSeen>& seen, Contents& contents) const {
  Schema& schema = contents.schema;
  const std::optional<char> decimal = options_.decimal ? options_.decimal : proven_decimal(seen);
  bool points = false;
  bool commas = false;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    schema.push_back({layout_.names[i], seen[i].type(decimal)});
    if (schema[i].type != Type::real) continue;
    points = points || seen[i].has(Form::point_real);
    commas = commas || seen[i].has(Form::comma_real);
  }
  make_names_distinct(schema);
  // A comment may be only a remark, so its columns keep their plain names too.
  for (std::size_t i = 0; layout_.named_by_comment && i < schema.size(); ++i) {
    const std::string plain = fmt::format("column{}", i + 1);
    if (!lower_case(schema[i].name).starts_with("column")) schema[i].alias = plain;
  }
  std::vector<bool> as_text(seen.size());
  for (const std::string& name : options_.text_columns) {
    const std::optional<std::size_t> column = find_field(schema, name);
    if (!column) {
      throw Error(ErrorKind::query, fmt::format("{} has no column \"{}\"", path_, name),
                  suggest(name, layout_.names));
    }
    schema[*column].type = Type::text;
    as_text[*column] = true;
  }

  // Semicolons separate cells where the comma is the decimal mark.
  const bool comma_is_decimal = commas || (layout_.separator == ';' && !points);
  contents.ambiguous.resize(seen.size());
  contents.grouped_with_decimal.resize(seen.size());
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const FormsSeen& forms = seen[i];
    std::string_view& ambiguous = contents.ambiguous[i];
    if (schema[i].type.is_number() && forms.has_separators(decimal)) {
      const bool has_commas = forms.has(Form::comma_real, Form::comma_or_thousands);
      contents.grouped_with_decimal[i] = decimal.value_or(has_commas ? ',' : '.');
      contents.needed_to_read = true;
    }
    if (schema[i].type == Type::real && !decimal) {
      if (!comma_is_decimal) ambiguous = forms.first(Form::comma_or_thousands);
      if (commas && !forms.has(Form::point_real)) ambiguous = forms.first(Form::point_or_thousands);
      contents.needed_to_read = contents.needed_to_read || !ambiguous.empty();
    } else if (schema[i].type == Type::text && layout_.numeric[i] && !as_text[i] &&
               !forms.obstacle(decimal).empty()) {
      contents.warnings.push_back(fmt::format("{}: {} makes the whole column TEXT", path_,
                                              describe_cell(forms.obstacle(decimal), schema[i])));
    }
  }
}

}  // namespace codims::csv

#include "wrappers/csv/sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace codims::csv {
namespace {

constexpr std::size_t most_rows = 200;
constexpr std::size_t fewest_rows = 8;
constexpr std::size_t most_bytes = 128 << 10;

std::size_t usual_width(const std::vector<SampleRow>& rows) {
  if (rows.empty()) return 1;
  std::map<std::size_t, std::size_t> rows_of_size;
  for (const SampleRow& row : rows) ++rows_of_size[row.cells.size()];
  // Lines of one cell above a short table are its title, however many they are.
  if (rows.back().cells.size() > 1 && rows_of_size[rows.back().cells.size()] > 1) {
    rows_of_size.erase(1);
  }
  std::size_t size = rows[0].cells.size();
  for (const SampleRow& row : rows) {
    if (rows_of_size[row.cells.size()] > rows_of_size[size]) size = row.cells.size();
  }
  std::size_t width = 1;
  for (const SampleRow& row : rows) {
    if (row.cells.size() == size) width = std::max(width, row.used);
  }
  return width;
}

// A line that begins with "#" is a row if it has `hash_width` cells.
Sample read_sample(std::string_view text, std::size_t start, char separator,
                   std::size_t hash_width) {
  Sample sample{separator};
  RowReader reader(text, separator, start);
  bool gap = false;
  while (reader.position() < text.size() && sample.rows.size() < most_rows &&
         (sample.rows.size() < fewest_rows || reader.position() - start < most_bytes)) {
    if (const std::size_t begin = reader.position(); reader.skip_comment(hash_width)) {
      sample.comments.push_back(begin);
      continue;
    }
    SampleRow row = SampleRow::read(reader);
    row.after_gap = std::exchange(gap, row.used == 0);
    if (row.used > 0) sample.rows.push_back(std::move(row));
  }
  sample.width = usual_width(sample.rows);
  return sample;
}

// Zero if the separator makes no table of the text.
double score(const Sample& sample, bool plain_text) {
  const auto fits = [&](const SampleRow& row) { return row.fits(sample.width); };
  const auto first = std::find_if(sample.rows.begin(), sample.rows.end(), fits);
  if (first == sample.rows.end() || first->cells.size() == 1) return 0;
  double fitting = 0;
  double numbers = 0;
  double filled = 0;
  for (auto row = first; row != sample.rows.end(); ++row) {
    if (!fits(*row)) continue;
    fitting += 1;
    numbers += static_cast<double>(row->numbers);
    filled += static_cast<double>(row->filled);
  }
  const double evenness = fitting / static_cast<double>(sample.rows.end() - first);
  const bool all_numbers = sample.rows.back().numbers == sample.width;
  if (sample.separator == blanks) {
    const bool all_even = first == sample.rows.begin() && evenness == 1;
    if (!all_numbers && !(plain_text ? all_even || numbers > 0 : all_even && numbers > 0)) return 0;
  }
  // A text that any other separator cuts evenly is not cut at its blanks for the numbers in it.
  // Only numbers, as in "0,5 1,5", make up for most of that.
  const double weight = sample.separator != blanks ? 1 : all_numbers ? 0.9 : 0.5;
  return weight * (evenness + numbers / filled) + fitting / static_cast<double>(sample.rows.size());
}

}  // namespace

SampleRow SampleRow::read(RowReader& reader) {
  SampleRow row{reader.position()};
  reader.read_row();
  row.end = reader.position();
  row.cells.assign(reader.cells().begin(), reader.cells().end());
  row.used = reader.used();
  row.forms.reserve(row.cells.size());
  for (const Cell& cell : row.cells) {
    row.forms.push_back(form_of(cell));
    row.filled += cell.text.empty() ? 0 : 1;
    row.numbers += is_number(row.forms.back()) ? 1 : 0;
  }
  return row;
}

Sample take_sample(std::string_view text, std::size_t start, char separator) {
  Sample sample = read_sample(text, start, separator, 0);
  // Rows can begin with "#", as colours do, only if the first column does not hold numbers.
  const bool leads_with_numbers = std::any_of(
      sample.rows.begin(), sample.rows.end(),
      [&](const SampleRow& row) { return row.fits(sample.width) && is_number(row.forms[0]); });
  if (leads_with_numbers || separator == blanks) return sample;
  if (!sample.comments.empty()) sample = read_sample(text, start, separator, sample.width);
  sample.hash_is_data = true;
  return sample;
}

Sample best_sample(std::string_view text, std::size_t start, bool plain_text) {
  Sample best = take_sample(text, start, ',');
  double best_score = score(best, plain_text);
  const std::string_view sampled = text.substr(0, best.rows.empty() ? 0 : best.rows.back().end);
  for (const char separator : {'\t', ';', '|', blanks}) {
    if (sampled.find(separator) == std::string_view::npos) continue;
    Sample sample = take_sample(text, start, separator);
    if (const double points = score(sample, plain_text); points > best_score) {
      best_score = points;
      best = std::move(sample);
    }
  }
  return best;
}

}  // namespace codims::csv

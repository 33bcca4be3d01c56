#include "apps/importer/legacy/stand_ins.hpp"

#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkPointData.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

struct StandIn {
  double meaning;
  const char* text;
  double value;  // exact in single precision too
};

constexpr std::array<StandIn, 3> stand_ins = {
    {{NAN, "3.39617752923046e+38", 0x1.ffp127},
     {HUGE_VAL, "3.4011621342146535e+38", 0x1.ffcp127},
     {-HUGE_VAL, "-3.4011621342146535e+38", -0x1.ffcp127}}};

// Nothing unless all its words are numbers, as an array may be named "inf".
std::optional<std::string> line_with_stand_ins(std::string_view line) {
  std::istringstream words{std::string(line)};
  std::string changed;
  for (std::string word; words >> word;) {
    char* end = nullptr;
    const double number = std::strtod(word.c_str(), &end);
    if (*end != 0) return std::nullopt;
    changed += std::isfinite(number) ? word
                                     : stand_ins[std::isnan(number) ? 0
                                                 : number > 0       ? 1
                                                                    : 2]
                                           .text;
    changed += ' ';
  }
  return changed;
}

}  // namespace

std::optional<std::string> with_stand_ins(std::string_view text) {
  std::string changed;
  std::size_t copied = 0;
  // Each of those words has an "n", which is rare among digits and quick to look for.
  std::size_t small = text.find('n');
  std::size_t capital = text.find('N');
  while (std::min(small, capital) < text.size()) {
    const std::size_t begin = text.rfind('\n', std::min(small, capital)) + 1;
    const std::size_t end = std::min(text.find('\n', begin), text.size());
    if (const auto line = line_with_stand_ins(text.substr(begin, end - begin))) {
      changed.append(text.substr(copied, begin - copied)).append(*line);
      copied = end;
    }
    if (small < end) small = text.find('n', end);
    if (capital < end) capital = text.find('N', end);
  }
  if (copied == 0) return std::nullopt;
  return changed.append(text.substr(copied));
}

void restore_stand_ins(vtkDataSet& data) {
  for (vtkFieldData* fields :
       std::array<vtkFieldData*, 2>{data.GetPointData(), data.GetCellData()}) {
    for (int i = 0; i < fields->GetNumberOfArrays(); ++i) {
      vtkDataArray* array = fields->GetArray(i);
      if (array == nullptr) continue;
      const int width = array->GetNumberOfComponents();
      for (vtkIdType at = 0; at < array->GetNumberOfValues(); ++at) {
        const double value = array->GetComponent(at / width, static_cast<int>(at % width));
        for (const StandIn& stand_in : stand_ins) {
          if (value != stand_in.value) continue;
          array->SetComponent(at / width, static_cast<int>(at % width), stand_in.meaning);
        }
      }
    }
  }
  const double* const bounds = data.GetBounds();
  if (std::max(-*std::min_element(bounds, bounds + 6), *std::max_element(bounds, bounds + 6)) >=
      stand_ins[0].value) {
    fail("one of its coordinates is not finite");
  }
}

}  // namespace codims::importer

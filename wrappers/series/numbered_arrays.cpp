#include <fmt/core.h>

#include <algorithm>
#include <codims/boundary.hpp>
#include <codims/text.hpp>
#include <set>

#include "wrappers/file_dataset.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/series/series.hpp"

namespace codims {
namespace {

// Arrays whose names differ only in the number at their end.
struct Family {
  std::map<double, FieldInfo> members;
  bool padded = false;  // with zeros, as step numbers are

  const FieldInfo& first() const { return members.begin()->second; }

  std::vector<double> numbers() const {
    std::vector<double> all;
    all.reserve(members.size());
    for (const auto& member : members) all.push_back(member.first);
    return all;
  }
};

using Families = std::map<std::pair<std::string, FieldInfo::Location>, Family>;

Families families_among(const std::vector<FieldInfo>& fields) {
  Families families;
  for (const FieldInfo& field : fields) {
    std::string_view stem = field.name;
    stem = stem.substr(0, stem.find_last_not_of("0123456789.") + 1);
    std::string_view digits = std::string_view(field.name).substr(stem.size());
    if (digits.starts_with('.')) digits.remove_prefix(1);
    if (stem.ends_with("t=")) stem.remove_suffix(2);
    stem = stem.substr(0, stem.find_last_not_of("_- @") + 1);
    const std::optional<double> number = parse_real(digits);
    if (stem.empty() || !number) continue;
    Family& family = families[{std::string(stem), field.location}];
    family.members.emplace(*number, field);
    family.padded = family.padded || (digits.size() > 2 && digits[0] == '0' && digits[1] != '.');
  }
  std::erase_if(families, [&](const auto& entry) {
    const Family& family = entry.second;
    const auto differs = [&](const auto& member) {
      return member.second.type != family.first().type ||
             member.second.components != family.first().components;
    };
    const auto has_its_name = [&](const FieldInfo& field) {
      return field.name == entry.first.first;
    };
    return family.members.size() < 2 ||
           std::any_of(family.members.begin(), family.members.end(), differs) ||
           std::any_of(fields.begin(), fields.end(), has_its_name);
  });
  return families;
}

// Numbered scalars may be components, and other vectors modes or eigenvectors.
bool is_velocity_in_time(const Families::value_type& entry) {
  const std::string name = lower_case(entry.first.first);
  const bool named = name == "u" || name == "v" || name.find("vel") != std::string::npos;
  return entry.second.first().components == 3 &&
         (named || (entry.second.padded && name.find("mode") == std::string::npos));
}

class NumberedArrays final : public FileDataset, public Boundary {
 public:
  NumberedArrays(std::shared_ptr<const FileDataset> file, Families families, const Family& leader)
      : file_(std::move(file)), families_(std::move(families)), times_(leader.numbers()) {
    warning_ = fmt::format("{}: the arrays {} to {} are taken as one field at the times {} to {}",
                           path(), leader.first().name, leader.members.rbegin()->second.name,
                           times_.front(), times_.back());
    std::erase_if(families_, [&](const auto& entry) { return entry.second.numbers() != times_; });
    std::set<std::pair<std::string, FieldInfo::Location>> members;
    for (const auto& [key, family] : families_) {
      FieldInfo& field = fields_.emplace_back(family.first());
      field.name = key.first;
      for (const auto& member : family.members) {
        members.emplace(member.second.name, key.second);
        field.preferred = field.preferred || member.second.preferred;
      }
    }
    for (const FieldInfo& field : file_->fields()) {
      if (!members.contains({field.name, field.location})) fields_.push_back(field);
    }
  }

  const std::string& path() const override { return file_->path(); }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::size_t declared_points() const override { return file_->declared_points(); }

  std::vector<std::string> warnings() const override {
    std::vector<std::string> all = file_->warnings();
    all.push_back(warning_);
    return all;
  }

  std::shared_ptr<const Geometry> geometry(std::size_t) const override {
    return file_->geometry(0);
  }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return file_->read(stored(field, snapshot), 0);
  }

  std::vector<Patch> patches(std::size_t) const override { return boundary().patches(0); }

  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t snapshot) const override {
    return boundary().read_on_patches(stored(field, snapshot), 0);
  }

 private:
  // Every format with more than one field has patches.
  const Boundary& boundary() const { return dynamic_cast<const Boundary&>(*file_); }

  const FieldInfo& stored(const FieldInfo& field, std::size_t snapshot) const {
    const auto family = families_.find({field.name, field.location});
    return family == families_.end() ? field : family->second.members.at(times_.at(snapshot));
  }

  std::shared_ptr<const FileDataset> file_;
  Families families_;
  std::vector<double> times_;
  std::vector<FieldInfo> fields_;
  std::string warning_;
};

}  // namespace

std::shared_ptr<const Dataset> with_numbered_arrays_as_times(std::shared_ptr<const Dataset> file) {
  if (file->times().size() > 1) return file;
  const Families families = families_among(file->fields());
  const auto leader = std::find_if(families.begin(), families.end(), is_velocity_in_time);
  if (leader == families.end()) return file;
  return std::make_shared<NumberedArrays>(std::dynamic_pointer_cast<const FileDataset>(file),
                                          families, leader->second);
}

}  // namespace codims

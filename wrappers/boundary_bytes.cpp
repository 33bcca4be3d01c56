#include "wrappers/boundary_bytes.hpp"

#include <algorithm>
#include <codims/bytes.hpp>

#include "wrappers/reading.hpp"

namespace codims {
namespace {

constexpr std::uint32_t boundary_version = 1;

Array array_from(ByteReader& in, ScalarType type, std::size_t components) {
  const std::string_view text = in.get_text();
  const std::size_t tuple_bytes = components * scalar_size(type);
  in.require(text.size() % tuple_bytes == 0);
  const Buffer<char> copy(text.size());
  text.copy(copy.data(), text.size());
  return {type, components, text.size() / tuple_bytes, copy.owner()};
}

}  // namespace

std::string encode_patches(const Boundary& boundary, std::size_t snapshot) {
  const std::vector<Patch> patches = boundary.patches(snapshot);
  if (patches.empty()) return {};
  ByteWriter out(boundary_version);
  out.put(patches.size());
  for (const Patch& patch : patches) {
    out.put_text(patch.name);
    out.put_text(bytes_of_array(patch.faces.ends));
    out.put_text(bytes_of_array(patch.faces.items));
  }
  return out.finish();
}

std::vector<Patch> decode_patches(std::string_view bytes, std::size_t point_count) {
  if (bytes.empty()) return {};
  ByteReader in(bytes, "list of patches", boundary_version);
  std::vector<Patch> patches;
  for (auto remaining = in.get<std::size_t>(); remaining > 0; --remaining) {
    Patch& patch = patches.emplace_back();
    patch.name = in.get_text();
    patch.faces.ends = array_from(in, ScalarType::uint32, 1);
    patch.faces.items = array_from(in, ScalarType::uint32, 1);
    std::size_t start = 0;
    for (const std::uint32_t end : patch.faces.ends.values<std::uint32_t>()) {
      in.require(end >= start + 2);
      start = end;
    }
    const std::span<const std::uint32_t> points = patch.faces.items.values<std::uint32_t>();
    in.require(start == points.size() &&
               std::all_of(points.begin(), points.end(),
                           [&](std::uint32_t point) { return point < point_count; }));
  }
  in.finish();
  return patches;
}

// Each entry is a field's name, a patch's number and the values.
std::string encode_patch_values(const Boundary& boundary, const std::vector<FieldInfo>& fields,
                                std::size_t snapshot) {
  ByteWriter out(boundary_version);
  for (const FieldInfo& field : fields) {
    if (field.location != FieldInfo::Location::cells) continue;
    const std::vector<std::optional<Array>> values = boundary.read_on_patches(field, snapshot);
    for (std::size_t patch = 0; patch < values.size(); ++patch) {
      if (!values[patch]) continue;
      out.put(std::uint8_t{1}, patch);
      out.put_text(field.name);
      out.put_text(bytes_of_array(*values[patch]));
    }
  }
  out.put(std::uint8_t{0});
  return out.finish();
}

std::vector<std::optional<Array>> decode_patch_values(std::string_view bytes,
                                                      const std::vector<Patch>& patches,
                                                      const FieldInfo& field) {
  ByteReader in(bytes, "list of values on patches", boundary_version);
  std::vector<std::optional<Array>> values(patches.size());
  while (in.get<std::uint8_t>() != 0) {
    const auto patch = in.get<std::size_t>();
    if (in.get_text() != field.name) {
      in.get_text();
      continue;
    }
    in.require(patch < patches.size());
    values[patch] = array_from(in, field.type, field.components);
    in.require(values[patch]->tuples == patches[patch].faces.ends.tuples);
  }
  in.finish();
  return values;
}

}  // namespace codims

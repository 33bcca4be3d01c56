#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libdeflate.h>

#include <algorithm>
#include <map>

#include "wrappers/exnode/exnode.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::exnode {
namespace {

// A name may hold any bytes, and XML cannot.
std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        byte > ' ' && byte < 127 && std::string_view("%&<>").find(letter) == std::string_view::npos;
    encoded += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string vector_text(Vec3 v) { return fmt::format("{} {} {}", v.x, v.y, v.z); }

class XmlText {
 public:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  // LoRS cannot read an empty string, and keeps only six decimals of a double, so reals are text.
  void string(std::string_view name, std::string_view value) {
    if (!value.empty()) value_of_type(name, "string", value);
  }
  void integer(std::string_view name, std::size_t value) {
    value_of_type(name, "integer", std::to_string(value));
  }
  void value_of_type(std::string_view name, std::string_view type, std::string_view value) {
    add("<exnode:metadata name=\"{}\" type=\"{}\">{}</exnode:metadata>\n", name, type, value);
  }

  template <class Fill>
  void group(std::string_view name, Fill fill) {
    add("<exnode:metadata name=\"{}\" type=\"meta\">\n", name);
    fill();
    add("</exnode:metadata>\n");
  }

  template <class Item, class Each>
  void list(std::string_view name, const std::vector<Item>& items, Each each) {
    if (items.empty()) return;
    group(name, [&] {
      for (std::size_t i = 0; i < items.size(); ++i) {
        group(std::to_string(i), [&] { each(*this, items[i]); });
      }
    });
  }

  // One line for each item that has one.
  template <class Item, class Line>
  void table(std::string_view name, const std::vector<Item>& items, Line line) {
    std::string lines;
    for (const Item& item : items) lines += line(item);
    if (!lines.empty()) string(name, "\n" + lines);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

void write_depot(XmlText& xml, const NodeAddress& depot) {
  xml.string("key", depot.key.hex());
  xml.string("address", percent_encoded(depot.address));
}

void write_file(XmlText& xml, const StoredFile& file) {
  xml.string("name", percent_encoded(file.name));
  xml.integer("size", file.size);
}

void write_field(XmlText& xml, const StoredField& field) {
  xml.string("name", percent_encoded(field.info.name));
  xml.string("location", field.info.location == FieldInfo::Location::points ? "points" : "cells");
  xml.string("type", scalar_name(field.info.type));
  xml.integer("components", field.info.components);
  xml.integer("preferred", field.info.preferred ? 1 : 0);
  if (!field.summary) return;
  const VolumeSummary& summary = *field.summary;
  std::string outline;
  for (const Vec3 point : summary.outline) outline += vector_text(point) + ' ';
  xml.string("summary", fmt::format("{} {}{} {}", static_cast<int>(summary.kind), outline,
                                    summary.background, fmt::join(summary.quantiles, " ")));
}

void write_shape(XmlText& xml, const Shape& shape) {
  if (const auto* mesh = std::get_if<MeshShape>(&shape)) {
    xml.string("point_type", scalar_name(mesh->point_type));
    xml.string("arrays", fmt::format("{}", fmt::join(mesh->tuples, " ")));
    if (mesh->patch_bytes > 0) xml.integer("patches", mesh->patch_bytes);
    return;
  }
  const auto& grid = std::get<UniformGrid>(shape);
  xml.string("size", fmt::format("{}", fmt::join(grid.size, " ")));
  xml.string("origin", vector_text(grid.origin));
  xml.string("axes", fmt::format("{} {} {}", vector_text(grid.axes[0]), vector_text(grid.axes[1]),
                                 vector_text(grid.axes[2])));
}

std::string range_line(const Part& part) {
  if (part.of != Part::Of::field) return {};
  const Range& range = part.range;
  if (part.form.type != ScalarType::float32 || part.form.components > 1) {
    return fmt::format("{} {} {}\n", range.low, range.high, range.nans);
  }
  return fmt::format("{} {} {}\n", static_cast<float>(range.low), static_cast<float>(range.high),
                     range.nans);
}

void write_description(XmlText& xml, const ExNode& node) {
  xml.integer("version", format_version);
  xml.string("owner", node.access.owner.hex());
  xml.string("token", node.access.token.hex());
  xml.integer("replicas", node.replicas);
  xml.integer("blocks", node.block_count);
  xml.integer("piece_bytes", node.piece_bytes);
  xml.list("depots", node.depots, write_depot);
  xml.list("files", node.files, write_file);
  xml.list("fields", node.fields, write_field);
  xml.list("shapes", node.shapes, write_shape);
  xml.table("snapshots", node.snapshots, [](const StoredSnapshot& snapshot) {
    return fmt::format("{} {}\n", snapshot.time, snapshot.shape);
  });
  xml.table("patch_values", node.snapshots, [](const StoredSnapshot& snapshot) {
    return snapshot.patch_value_bytes > 0 ? fmt::format("{}\n", snapshot.patch_value_bytes) : "";
  });
  // Like stands with like, because that compresses best.
  xml.table("ranges", node.parts, range_line);
  xml.table("sizes", node.pieces,
            [](const Piece& p) { return fmt::format("{}\n", p.stored_size); });
  xml.table("hashes", node.pieces, [](const Piece& piece) { return piece.hash.hex() + "\n"; });
}

struct Mapping {
  std::size_t offset;
  std::size_t length;
};

// A mapping is a run of one part's pieces on one depot. Those of a depot stand together, since
// gzip finds an address again only if it is near.
std::vector<std::vector<Mapping>> mappings_by_depot(const ExNode& node) {
  std::vector<std::vector<Mapping>> mappings(node.depots.size());
  std::size_t offset = 0;
  for (const Piece& piece : node.pieces) {
    for (const DepotId depot : piece.depots) {
      std::vector<Mapping>& own = mappings[depot];
      if (piece.offset == 0 || own.empty() || own.back().offset + own.back().length != offset) {
        own.push_back({offset, 0});
      }
      own.back().length += piece.size;
    }
    offset += piece.size;
  }
  return mappings;
}

void write_mappings(XmlText& xml, const ExNode& node) {
  const std::vector<std::vector<Mapping>> mappings = mappings_by_depot(node);
  for (std::size_t depot = 0; depot < mappings.size(); ++depot) {
    const NodeAddress& where = node.depots[depot];
    const std::string host = where.is_folder() ? "localhost:0" : percent_encoded(where.address);
    for (const Mapping& mapping : mappings[depot]) {
      xml.add("<exnode:mapping>\n");
      xml.integer("exnode_offset", mapping.offset);
      xml.integer("logical_length", mapping.length);
      xml.integer("alloc_length", mapping.length);
      xml.integer("alloc_offset", 0);
      xml.integer("e2e_blocksize", 0);
      xml.add("<exnode:read>ibp://{}/codims/{}/READ</exnode:read>\n", host, depot);
      xml.add("<exnode:write/><exnode:manage/>\n</exnode:mapping>\n");
    }
  }
}

std::string gzip(std::string_view text) {
  constexpr int level = 10;  // the first that does not waste matches on random digits
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> state(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  std::string out(libdeflate_gzip_compress_bound(state.get(), text.size()), 0);
  out.resize(
      libdeflate_gzip_compress(state.get(), text.data(), text.size(), out.data(), out.size()));
  return out;
}

}  // namespace

std::string format_exnode(const ExNode& node, bool gzipped) {
  XmlText xml;
  xml.add("<?xml version=\"1.0\"?>\n<exnode xmlns:exnode=\"{}\">\n", xml_namespace);
  xml.string("Version", "3.0");
  xml.string("filename", percent_encoded(node.name));
  xml.value_of_type("lorsversion", "double", "0.82");
  xml.group("codims", [&] { write_description(xml, node); });
  write_mappings(xml, node);
  xml.add("</exnode>\n");
  return gzipped ? gzip(xml.take()) : xml.take();
}

}  // namespace codims::exnode

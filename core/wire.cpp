#include <fmt/core.h>

#include <codims/registry.hpp>
#include <codims/wire.hpp>

namespace codims {
namespace {

std::shared_ptr<const Object> decode_object(const Registry* registry, const std::string& name,
                                            std::string_view bytes) {
  if (registry == nullptr) WireReader::refuse("holds a handle where none can be");
  for (const HandleType& type : registry->handle_types()) {
    if (type.name == name) return type.decode(bytes);
  }
  throw Error(ErrorKind::data, fmt::format("values of type {} are not known here", name),
              "load the plug-in that has them");
}

}  // namespace

void WireWriter::field(const Vec3& vector) { raw(&vector, sizeof vector); }

void WireWriter::field(const std::string& text) {
  field(std::uint64_t{text.size()});
  raw(text.data(), text.size());
}

void WireWriter::field(const Type& type) {
  field(type.kind());
  if (type.kind() == Type::handle) field(type.name());
}

void WireWriter::field(const Value& value) {
  field(value.type());
  switch (value.type().kind()) {
    case Type::any: return;
    case Type::boolean: return field(value.boolean());
    case Type::integer: return field(value.integer());
    case Type::real: return field(value.real());
    case Type::text: return field(value.text());
    case Type::vec3: return field(value.vec3());
    case Type::handle: field(value.handle().object->encode()); return field(value.handle().part);
  }
}

void WireWriter::field(const Options& options) {
  list(std::vector(options.begin(), options.end()), [this](const Options::Entry& entry) {
    field(entry.first);
    field(entry.second);
  });
}

void WireReader::field(Vec3& vector) { vector = {read<double>(), read<double>(), read<double>()}; }

void WireReader::field(std::string& text) { text = raw(read<std::uint64_t>()); }

void WireReader::field(Type& type) {
  const auto kind = read<Type::Kind>();
  if (kind > Type::handle) refuse("names an unknown type");
  type = kind == Type::handle ? Type::handle_to(read<std::string>()) : kind;
}

void WireReader::field(Value& value) {
  const auto type = read<Type>();
  switch (type.kind()) {
    case Type::any: value = {}; break;
    case Type::boolean: value = read<bool>(); break;
    case Type::integer: value = read<std::int64_t>(); break;
    case Type::real: value = read<double>(); break;
    case Type::text: value = read<std::string>(); break;
    case Type::vec3: value = read<Vec3>(); break;
    case Type::handle: {
      const auto object = decode_object(registry_, type.name(), raw(read<std::uint64_t>()));
      value = Handle{object.get(), read<std::int64_t>()};
    }
  }
}

void WireReader::field(Options& options) {
  std::vector<Options::Entry> entries;
  list(entries, [this](Options::Entry& entry) {
    field(entry.first);
    field(entry.second);
  });
  options = {};
  for (auto& [name, value] : entries) options.set(name, std::move(value));
}

std::string_view WireReader::raw(std::size_t size) {
  if (size > rest_.size()) refuse("is cut short");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void WireReader::expect_end() const {
  if (!rest_.empty()) refuse("has bytes left over");
}

void WireReader::refuse(std::string_view fault) {
  throw Error(ErrorKind::data, fmt::format("an encoded message {}", fault));
}

}  // namespace codims

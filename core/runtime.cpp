#include <codims/dataset.hpp>
#include <codims/registry.hpp>
#include <codims/runtime.hpp>

namespace codims {

std::shared_ptr<const Dataset> Runtime::open_dataset(const std::string& path) {
  return shared<const Dataset>("dataset " + path, [&] { return read_dataset(path); });
}

std::shared_ptr<const Dataset> Runtime::read_dataset(const std::string& path) {
  return registry().reader_for(path).open(path, *this);
}

BlockStore& Runtime::block_store() {
  throw Error(ErrorKind::resource, "depots cannot be reached from here");
}

}  // namespace codims

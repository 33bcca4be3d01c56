#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vtkCompositeDataSet.h>
#include <vtkDataSet.h>
#include <vtkFieldData.h>
#include <vtkInformation.h>
#include <vtkLogger.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkNew.h>
#include <vtkOutputWindow.h>
#include <vtkXMLDataObjectWriter.h>

#include <codims/bytes.hpp>
#include <cstdio>
#include <filesystem>
#include <map>

#include "apps/importer/readers.hpp"
#include "wrappers/importer/protocol.hpp"

namespace codims::importer {
namespace {

// VTK reports a truncated file with no more than a warning, and then returns made-up values.
class StopAtAnyMessage final : public vtkOutputWindow {
 public:
  static StopAtAnyMessage* New() { return new StopAtAnyMessage; }

  // The text begins with a line on VTK's source code, and then the address of the reader.
  void DisplayText(const char* text) override {
    std::string_view message = text;
    message.remove_prefix(message.find('\n') + 1);
    if (message.starts_with("vtk") && message.find("): ") != std::string_view::npos) {
      message.remove_prefix(message.find("): ") + 3);
    }
    fail(std::string(message));
  }
};

struct Block {
  std::string name;
  vtkDataSet* data;
};

void add_blocks(vtkDataObject* object, const std::string& name, std::vector<Block>& blocks) {
  if (object == nullptr) return;
  if (vtkDataSet* data = vtkDataSet::SafeDownCast(object)) {
    if (data->GetNumberOfPoints() > 0) blocks.push_back({name, data});
    return;
  }
  vtkMultiBlockDataSet* tree = vtkMultiBlockDataSet::SafeDownCast(object);
  if (tree == nullptr) fail(std::string("data of type ") + object->GetClassName() + " is not read");
  for (unsigned i = 0; i < tree->GetNumberOfBlocks(); ++i) {
    const char* own = tree->GetMetaData(i)->Get(vtkCompositeDataSet::NAME());
    add_blocks(tree->GetBlock(i), own != nullptr ? own : "block " + std::to_string(i), blocks);
  }
}

std::string xml_of(vtkDataSet* data) {
  data->GetFieldData()->Initialize();
  const auto writer = vtkSmartPointer<vtkXMLWriter>::Take(
      vtkXMLDataObjectWriter::NewWriter(data->GetDataObjectType()));
  writer->SetInputData(data);
  writer->SetHeaderTypeToUInt64();
  writer->SetCompressorTypeToNone();
  writer->SetDataModeToAppended();
  writer->EncodeAppendedDataOff();
  writer->WriteToOutputStringOn();
  writer->Write();
  return writer->GetOutputString();
}

void hand_over(const Step& step, std::FILE* out) {
  const auto send = [out](const std::string& bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), out) != bytes.size() || std::fflush(out) != 0) {
      fail("there is no memory for its values");
    }
  };
  std::vector<Block> blocks;
  add_blocks(step.data, "", blocks);
  ByteWriter writer(importer_version);
  writer.put(std::uint64_t{step.times.size()});
  for (const double time : step.times) writer.put(time);
  writer.put(std::uint64_t{step.warnings.size()});
  for (const std::string& warning : step.warnings) writer.put_text(warning);
  writer.put(std::uint64_t{blocks.size()});
  send(writer.finish());
  for (const Block& block : blocks) {
    const std::string xml = xml_of(block.data);
    writer.put_text(block.name);
    writer.put(std::uint64_t{xml.size()});
    send(writer.finish());
    send(xml);
  }
}

}  // namespace

void fail(const std::string& problem) {
  std::fprintf(stderr, "%s\n", problem.c_str());
  _exit(1);
}

std::string_view file_bytes(const std::string& path, std::string_view padding) {
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(path, absent);
  if (absent) return {};
  constexpr int access = PROT_READ | PROT_WRITE;
  constexpr int own = MAP_PRIVATE | MAP_NORESERVE;
  void* bytes = mmap(nullptr, size + padding.size(), access, own | MAP_ANONYMOUS, -1, 0);
  if (bytes == MAP_FAILED ||  // NOLINT(performance-no-int-to-ptr)
      mmap(bytes, size, access, own | MAP_FIXED, open(path.c_str(), O_RDONLY), 0) != bytes) {
    return {};
  }
  padding.copy(static_cast<char*>(bytes) + size, padding.size());
  return {static_cast<const char*>(bytes), size + padding.size()};
}

}  // namespace codims::importer

int main(int count, char** words) try {
  using namespace codims::importer;
  const std::map<std::string, Step (*)(const std::string&, std::size_t)> readers = {
      {"legacy VTK", read_legacy}, {"OpenFOAM", read_openfoam},   {"EnSight", read_ensight},
      {"Exodus", read_exodus},     {"MetaImage", read_metaimage}, {"NIfTI", read_nifti}};
  if (count != 4) fail("codims runs this program itself, to read files");

  if (fcntl(codims::importer_rules_descriptor, F_GETFD) >= 0 &&
      (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
       syscall(SYS_landlock_restrict_self, codims::importer_rules_descriptor, 0) != 0)) {
    fail("its reader cannot be kept to the folders that are served");
  }

  // What the libraries print is a complaint, and must not mix with the data.
  std::FILE* out = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
  vtkOutputWindow::SetInstance(StopAtAnyMessage::New());

  hand_over(readers.at(words[1])(words[2], std::stoul(words[3])), out);
  std::fflush(stdout);
  _exit(0);
} catch (const std::bad_alloc&) {
  codims::importer::fail("it declares more values than memory holds");
} catch (const std::exception& error) {
  codims::importer::fail(error.what());
}

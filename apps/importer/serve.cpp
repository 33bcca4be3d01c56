#include "apps/importer/serve.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vtkCellArray.h>
#include <vtkCompositeDataSet.h>
#include <vtkDataSet.h>
#include <vtkFieldData.h>
#include <vtkInformation.h>
#include <vtkLogger.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkOutputWindow.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLDataObjectWriter.h>

#include <codims/bytes.hpp>
#include <cstdio>
#include <filesystem>
#include <fstream>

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
    // This one goes on with a dump of the request, and names no cause.
    fail(message.starts_with("Algorithm ") ? "its counts do not fit its values"
                                           : std::string(message));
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

void send_or_fail(std::string_view bytes) {
  std::fflush(stdout);
  if (!send_message(STDIN_FILENO, bytes)) fail("nothing takes its values");
}

void send_as_xml(vtkDataSet* data) {
  data->GetFieldData()->Initialize();
  if (auto* mesh = vtkUnstructuredGrid::SafeDownCast(data); mesh && mesh->GetCells() != nullptr) {
    mesh->GetCells()->ConvertToSmallestStorage();
  }
  const auto writer = vtkSmartPointer<vtkXMLWriter>::Take(
      vtkXMLDataObjectWriter::NewWriter(data->GetDataObjectType()));
  writer->SetInputData(data);
  writer->SetHeaderTypeToUInt64();
  writer->SetCompressorTypeToNone();
  writer->SetDataModeToAppended();
  writer->EncodeAppendedDataOff();
  writer->WriteToOutputStringOn();
  writer->Write();
  send_or_fail(writer->GetOutputString());
}

void hand_over(const Step& step) {
  std::vector<Block> blocks;
  add_blocks(step.data, "", blocks);
  ByteWriter writer(importer_version);
  writer.put(std::uint64_t{step.times.size()});
  for (const double time : step.times) writer.put(time);
  writer.put(std::uint64_t{step.warnings.size()});
  for (const std::string& warning : step.warnings) writer.put_text(warning);
  writer.put(std::uint64_t{blocks.size()});
  for (const Block& block : blocks) writer.put_text(block.name);
  send_or_fail(writer.finish());
  for (const Block& block : blocks) send_as_xml(block.data);
}

void answer_requests(Reader (*open)(const std::string&)) {
  std::string open_path;
  Reader reader;
  for (std::uint64_t size = 0; receive_bytes(STDIN_FILENO, &size, sizeof size);) {
    std::string bytes(size, '\0');
    if (!receive_bytes(STDIN_FILENO, bytes.data(), size)) break;
    const std::size_t blank = bytes.find(' ');
    if (const std::string path = bytes.substr(blank + 1); path != open_path) {
      reader = nullptr;
      reader = open(path);
      open_path = path;
    }
    hand_over(reader(std::stoul(bytes.substr(0, blank))));
  }
}

// What the libraries have reserved, which under a sanitizer is terabytes, and what may be added.
std::size_t memory_at_start = 0;
std::size_t memory_allowed = 0;

std::size_t reserved_memory() {
  std::ifstream usage("/proc/self/statm");
  std::size_t data_pages = 0;
  for (int column = 0; column < 6; ++column) usage >> data_pages;
  return data_pages * static_cast<std::size_t>(getpagesize());
}

void take_on_rules() {
  if (fcntl(importer_rules_descriptor, F_GETFD) >= 0 &&
      (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
       syscall(SYS_landlock_restrict_self, importer_rules_descriptor, 0) != 0)) {
    fail("its reader cannot be kept to the folders that are served");
  }
}

}  // namespace

void serve(int count, char** words, Reader (*open)(const std::string&)) try {
  if (count != 2) fail("codims runs this program itself, to read files");
  memory_at_start = reserved_memory();
  memory_allowed = std::min<std::size_t>(std::stoull(words[1]), SIZE_MAX - memory_at_start);
  limit_memory(memory_allowed);
  take_on_rules();
  vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
  vtkOutputWindow::SetInstance(StopAtAnyMessage::New());
  answer_requests(open);
  _exit(0);
} catch (const std::bad_alloc&) {
  fail("it declares more values than it holds, or than fit in the memory limit");
} catch (const std::exception& error) {
  fail(error.what());
}

void limit_memory(std::size_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur =
      std::min<rlim_t>(limit.rlim_max, memory_at_start + std::min(bytes, memory_allowed));
  setrlimit(RLIMIT_DATA, &limit);
}

void fail(const std::string& problem) {
  std::fprintf(stderr, "%s\n", problem.c_str());
  _exit(1);
}

std::vector<double> times_of(vtkAlgorithm* reader) {
  vtkInformation* offered = reader->GetOutputInformation(0);
  auto* key = vtkStreamingDemandDrivenPipeline::TIME_STEPS();
  if (!offered->Has(key)) return {};
  return {offered->Get(key), offered->Get(key) + offered->Length(key)};
}

Reader steps_of(vtkAlgorithm* reader) {
  return
      [kept = vtkSmartPointer<vtkAlgorithm>(reader), times = times_of(reader)](std::size_t step) {
        if (step > 0 && step >= times.size()) fail("it changed while it was being read");
        if (times.empty())
          kept->Update();
        else
          kept->UpdateTimeStep(times[step]);
        return Step{kept->GetOutputDataObject(0), step == 0 ? times : std::vector<double>()};
      };
}

MappedFile::MappedFile(const std::string& path, std::string_view padding) {
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(path, absent);
  if (absent) return;
  constexpr int access = PROT_READ;
  constexpr int own = MAP_PRIVATE | MAP_NORESERVE;
  void* start = mmap(nullptr, size + padding.size(), access, own | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return;  // NOLINT(performance-no-int-to-ptr)
  const int file = open(path.c_str(), O_RDONLY);
  // Only pages that can be written count against the memory limit.
  const std::size_t tail = size % static_cast<std::size_t>(getpagesize());
  if (mmap(start, size, access, own | MAP_FIXED, file, 0) == start &&
      mprotect(static_cast<char*>(start) + size - tail, tail + padding.size(),
               access | PROT_WRITE) == 0) {
    padding.copy(static_cast<char*>(start) + size, padding.size());
    bytes_ = {static_cast<const char*>(start), size + padding.size()};
  }
  close(file);
}

MappedFile::~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

}  // namespace codims::importer

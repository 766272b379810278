#include "trace/calls.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "trace/otf2/reader.hpp"
#include "trace/text/actions.hpp"

namespace mpiemu::trace {

std::unique_ptr<Trace> open_trace(const std::string& path, double flops) {
  namespace fs = std::filesystem;
  raise_file_limit();
  if (!fs::exists(path)) throw Error("there is no trace {}", path);
  if (!fs::is_directory(path))
    return path.ends_with(".otf2") ? open_otf2(path) : std::make_unique<TextTrace>(path, flops);
  for (const fs::path& file : fs::directory_iterator(path)) {
    if (file.extension() == ".otf2") return open_otf2(file);
  }
  throw Error("{} holds no .otf2 file", path);
}

}  // namespace mpiemu::trace

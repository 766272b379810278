#include "cli/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>

#include "base/draft.hpp"
#include "base/files.hpp"
#include "launch/input_files.hpp"

namespace mpiemu::cli {
namespace {

namespace fs = std::filesystem;

void require_access(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw Error("cannot write {}: {}", path, std::strerror(EISDIR));
  const bool exists = fs::exists(path, ignored);
  // A regular file is replaced by a new one, which its folder must allow.
  const bool in_place = exists && is_written_in_place(path);
  const fs::path folder = (exists && !in_place ? fs::canonical(path) : fs::absolute(path)).parent_path() / ".";
  if ((exists && access(path.c_str(), W_OK) != 0) || (!in_place && access(folder.c_str(), W_OK) != 0))
    throw Error("cannot write {}: {}", path, std::strerror(errno));
}

}  // namespace

Words inputs_of(const sim::Job& job, Words others) {
  std::ranges::copy(launch::model_files(job), std::back_inserter(others));
  others.emplace_back("/dev/stdin");
  return others;
}

void require_writable(const Words& outputs, const Words& inputs) {
  std::set<fs::path> named;
  for (const std::string& path : outputs) {
    if (path.empty()) continue;
    std::error_code ignored;
    if (path != "/dev/null" && !named.insert(fs::weakly_canonical(fs::absolute(path), ignored)).second)
      throw Error("two outputs both name {}", path);
    if (path == "-") continue;
    const auto is_the_same = [&](const std::string& input) { return fs::equivalent(path, input, ignored); };
    if (fs::is_regular_file(path, ignored) && std::ranges::any_of(inputs, is_the_same))
      throw Error("will not overwrite {}, which this run also uses", path);
    require_access(path);
  }
}

void write_output(const std::string& path, const std::string& text) {
  if (path == "-") {
    fmt::print("{}", text);
  } else {
    write_file(path, text);
  }
}

}  // namespace mpiemu::cli
